# Changes that break no program. Each rule turns lines of today's API back into those of the last release.

# `Grouped` has gained a parameter with a default.
/Grouped</ {
    s/, K( = NoKeys)?>/>/g
    s/, K: (Clone|Keying|Send|Sync|Unpin)$//
    s/, K: Keying \{/ {/
}

# The derive has gained a helper attribute.
s/^(Value: #\[derive\(Value\)\]) .*/\1/

# A lifetime is elided.
s/^impl<T> Debug for BorrowedMut<'_, T>/impl<'a, T> Debug for BorrowedMut<'a, T>/

# A bound is gone.
s/^(impl<Op, T> Unpin for Partial<Op, T> where )/\1<Op as Reduction<T>>::Acc: Unpin, /

# The statistics take the same items. Their accumulators had to grow for the results to be right.
/ for (Mean|Std|Variance) where / {
    s/T::Sum: Value, //
    s/T::_: Value, T::_: Value/T::_: Value/
    s/>::Sum, u64/>::_, u64/
    s/type Acc = <T as _>::_ /type Acc = _<<T as _>::_> /
}

# An auto trait is implemented by hand, with the same bounds.
s/^(impl<Op, T> UnwindSafe for Partial<Op, T> where ).*::Acc: UnwindSafe$/\1<Op as Reduction<T>>::Acc: UnwindSafe, Op: UnwindSafe/

# `collect` takes inputs with holes too.
s/^Input: fn collect\(self\) -> .*>$/& where Self: Unfiltered/

# A sealed trait states what all its types already have.
s/^(Unfiltered: pub trait Unfiltered: Input) where Self::Presence$/\1/

# A table has gained two auto traits.
s/^(impl<'a, T> )((Ref)?UnwindSafe for Table<'a, T>).*/\1!\2/

# `cast` gives more types.
s/(pub fn cast<U>.* where U: Value), T: Pod/\1 + Pod, T: Pod/
