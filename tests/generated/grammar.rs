//! Templates of well-typed Rust, one a line.
//!
//! A capital letter stands for a type. `T` is the one asked for, and `E` that of its contents. Within a template `U` and
//! `V` are any types, `I` and `J` integers, `F` a float, `A` an array of `U`, `O` an `Option<U>` and `H` a `Shape<U>`.
//! `B` is `bool`, `N` `u32`, `Z` `usize`, `C` `Ordering`, `L` `Level` and `Y` `()`.
//!
//! | Code | Stands for |
//! |---|---|
//! | `$eT` `$kT` `$tT` | an expression, a constant, the type itself |
//! | `$mT` | a place that can be assigned; `$h` then hides its variable, which is borrowed |
//! | `$pT` `$rT` | a pattern that always fits, one that may not; `$RT` and `$WT` match through a `&` and a `&mut` |
//! | `$xT` `$=T` `$&T` `$*T` | a new variable: plain, mutable, a `&`, a `&mut`; `$_` repeats the last |
//! | `$!` | nothing, but those variables are in scope from here to the closing brace |
//! | `$0` `$1` `$K` | names of the template's own, the last for a type or a constant |
//! | `$lT` `$bT` | the label of a loop and of a block, of that type |
//! | `$cT` | nothing, but a closure or function of that result starts here; with `$f` it changes no outer variable |
//! | `$s` `$j` `$o` | statements; a `break`, `continue` or `return`; a statement that adds a variable to the trace |
//! | `$(a b)` | one of the words |
//! | `$<` `$>` | the ends of an item, which moves out of the function |

pub const OPERATORS: &str = "
#[reduction] fn op(($=T, mut trace): ($tT, u64), ($xT, _): ($tT, u64)) -> ($tT, u64) {$! $s $s ($eT, trace) }
#[reduction(identity = ($kT, 0))] fn op(($xT, mut trace): ($tT, u64), ($pT, _): ($tT, u64)) -> ($tT, u64) {$! $s ($eT, trace) }
#[reduction(lift = |x: ($tU, $tI), at: u64| $0(x, at))] fn op(($pT, mut trace): ($tT, u64), ($xT, _): ($tT, u64)) -> ($tT, u64) {$! $s ($eT, trace) } $<#[device] fn $0(($pU, $xI): ($tU, $tI), mut trace: u64) -> ($tT, u64) {$! $s ($eT, trace) }$>
#[reduction] fn op(&($xT, mut trace): &($tT, u64), ($&T, _): &($tT, u64)) -> ($tT, u64) {$! $s $s ($eT, trace) }
";

pub const STATEMENTS: &str = "
let $pU = $eU;$! $o
let $=I = $eI;$! $o
let $=T: $tT = $eT;$! $o
let ($=A, $=O) = ($eA, $eO);$! $o
let $0; if $eB { $0 = $eU; } else { $s $0 = $eU; } let $pU = $0;$! $o
let $rU = $eU else { $j };$! $o
let Some($pU) = $eO else { $s $j };$! $o
$mU = $eU;
$mT = $eT;
$mI $(^= |= &= ^= += -= *= /= %=) $eI;
$mI $(<<= >>=) $eN % 8;
$mF $(+= -= *= /= %=) $eF;
$mB $(^= |= &=) $eB;
{ let (mut $0, mut $1) = ([$eI, $eI], 0); $0[$1] ^= { $1 = 1; $eI }; $0[$1] ^= &{ $1 = 0; $eI }; let $xI = $0[0];$! $o }
($mU, _, $mV) = ($eU, $eI, $eV);
[$mU, ..] = [$eU, $eU];
Pair { left: $mU, right: _ } = Pair::new($eU, $eU);
{ let $=A = $eA; $!let $0 = $eZ; if $0 < $_.len() { $_[$0] = $eU; } $o }
{ let $=A = $eA; $!$_.fill($kU); $_.swap(0, $kZ % 2); $o }
{ let $0 = $eU; let $1 = mem::replace(&mut $mU, $0); let $pU = $1;$! $o }
{ let $=U = $eU; mem::swap(&mut $_, &mut $mU);$! $o }
{ let $*U = &mut $mU;$h$! $s $o }
{ let ref mut $*U = $mU;$h$! *$_ = $kU; $s }
{ let $&U = &$mU;$h$! $s $o }
{ let $=O = $eO;$! let $1 = $_.replace($kU); $o }
if $eB { $s }
if $eB { $s } else if $eB { $s } else { $s }
if $eB { $j; }
if $eB { $j; $s }
if let $rU = $eU {$! $s $o }
if let $WU = &mut $mU {$h$! $s $o }
if let $RU = &$mU {$h$! $s $o }
match &mut $mU { $WU => {$h$! $s } $WU => {$h$! $o } _ => {} }
match $eU { $rU => {$! $s $o } $rU => { $j } _ => { $s } }
$lY: for $xI in 0..$eI % 4 {$! $s $o }
$lY: for $xI in ($tI::MAX - 3..=$tI::MAX).$(rev() step_by(2) skip(1) take(3) rev().step_by(3)) {$! $s $o }
$lY: for ($xZ, $pU) in $eA.into_iter().$(rev() skip(1) step_by(2) take(2)).enumerate() {$! $s $o }
$lY: for $pU in $eA {$! $s $o }
{ let mut $0 = $eA; $lY: for $*U in &mut $0 {$! $s } let $xA = $0;$! $o }
{ let mut $0 = $eA; $0.iter_mut().zip($eA).for_each(|($*U, $pU)| {$!$cY $s }); let $xA = $0;$! $o }
{ let mut $0 = 0; $lY: while $0 < 3 && $eB { $0 += 1; $s } }
{ let mut $0 = Some(3u8); $lY: while let Some($1 @ 1..) = $0 { $0 = $1.checked_sub(1); $s } }
$bY: { $s }
{ let mut $0 = |$pU: $tU| {$!$cY $s }; $0($kU); $0($kU); }
$(assert debug_assert)!($eB || $eB || $eI != 1, \"a {} message\", 1);
assert_ne!($eI, 5);
$eU;
_ = $eU;
{ let mut $0 = ($eI, $eI); match &mut $0 { (0..=9, $*I) | ($_, _) => {$! *$_ = 3; $s *$_ ^= 16; } } let $xI = $0.0 ^ !$0.1;$! $o }
{ let mut $0 = ($eU, $eV); let $1 = (&mut $0.0, &mut $0.1); { let ($*U, $*V) = $1;$! $s } let ($xU, $xV) = $0;$! $o }
{ let mut $0 = $eU; let $1 = |$*U: &mut $tU| {$!$f$cY *$_ = $eU; }; $1(&mut $0); $1(&mut $0); let $xU = $0;$! $o }
{ let mut $0 = $eA; $lY: for ($xZ, $*U) in $0.iter_mut().enumerate().$(rev() skip(1) filter(|it|it.0!=1)) {$! $s } let $xA = $0;$! $o }
{ let $0 = ($eI & 7..=$eI & 15).$(rev() step_by(2) skip(2)).zip($eA); $s $lY: for ($xI, $pU) in $0 {$! $s $o } }
{ let mut $0 = [$eI; 70]; $0[$eZ % 70] = $eI; let $1 = ($0, [$0; 1]); $0.swap(69, $eZ % 70); let $xB = $1.1[0] < $0;$! $o }
{ let $=U; $_ = $kU;$! $s $o }
{ let mut $0 = &{ $eU }; let $1 = $eU; if $eB { $0 = &$1; } let $&U = $0;$! $o }
";

/// For every type, and then for each kind.
pub const EXPRESSIONS: &[(&str, &str)] = &[
    ("", ANY),
    ("integer", INTEGER),
    ("signed", SIGNED),
    ("unsigned", UNSIGNED),
    ("number", NUMBER),
    ("float", FLOAT),
    ("half", HALF),
    ("bool", BOOL),
    ("Ordering", ORDERING),
    ("Option", OPTION),
    ("array", ARRAY),
    ("Pair", PAIR),
];

const ANY: &str = "
({ $s $eT })
(if $eB { $eT } else { $s $eT })
(if $eB { $eT } else if $eB { $j } else { $eT })
(if let $rU = $eU {$! $eT } else { $eT })
(if $eB && let Some($pU) = $eO && {$!$f $eB } {$! $eT } else { $eT })
(match $eU { $rU => {$! $eT } $rU => {$! $eT } $pU => {$! $eT } })
(match ($eU, $eI) { ($rU, $rI) if {$!$f $eB } => {$! $eT } _ => $eT })
(match &{ $eU } { $RU => {$! $eT } _ => $eT })
(match $eH { Shape::Dot($xU) | Shape::Line { from: $_, .. } => {$! $eT } Shape::Empty => $eT })
(match ($eO, $eU) { (Some($=U), _) | (None, mut $_) => {$! $s $eT } })
(match $eO { Some($pU) => {$! $eT } None => $j })
({ $<const $K: ($tI, Level) = ($kI, $kL);$> match ($eI, $eL) { $K => $eT, _ => $eT } })
($bT: { $s $eT })
({ let mut $0 = 0; $lT: loop { $0 += 1; if $0 > 2 { break $kT; } $s } })
(|$pU: $tU| -> $tT {$!$f$cT $s $eT })($kU)
({ let mut $0 = |$pU: $tU, $xI: $tI| {$!$cT $eT }; $0($kU, $kI); $0($kU, $kI) })
({ let mut $0 = move || -> $tT {$cT $s $eT }; $s $0(); $0() })
({ let $0 = $eT; let $1 = || $0; let $0 = $eU; $1() })
$<#[device] fn $0($pU: $tU, $xI: $tI) -> $tT {$!$cT $s $eT }$>$0($eU, $eI)
$<#[device] fn $0($&U: &$tU, $*V: &mut $tV) -> $tT {$!$cT $s $eT }$>({ let $1 = $eU; $0(&$1, &mut $mV) })
$<#[device] fn $0<X: Copy, const M: usize>(all: [X; M], $xI: $tI) -> X {$!$f all[$eZ % M] }$>$0([$eT, $eT], $eI)
$<#[derive(Clone, Copy, Value)] struct $K($tU, $tT); #[device] impl $K { fn $0(&mut self) -> $tT { let Self($*U, $*T) = self;$!$cT $s $eT } }$>$K($eU, $eT).$0()
$<#[derive(Clone, Copy, Value)] struct $K { this: $tU } #[device] impl Sub<$tI> for $K { type Output = $tT; fn sub(self, $xI: $tI) -> $tT { let $pU = self.this;$!$cT $eT } }$>(($K { this: $eU }) - $eI)
$<$(const static) $K: [$tT; 6] = [$kT, $kT, $kT, $kT, $kT, $kT];$>$K[$eZ % 6]
$<const $K: $tT = $kT;$>$K
$<const $K: (u8, [$tT; 40]) = { let mut all = [$kT; 40]; all[1] = $kT; (1, all) };$>$K.1[$eZ % 3]
({ let (mut $0, $1) = (0, [$eT, $eT, $eT]); let mut next = move || { $0 += 1; $1[$0 % 3] }; next(); let mut copy = next; next(); copy() })
({ let mut $0 = ($eU, $eT); let $1 = &mut $0; let ($*U, $*T) = $1;$! $s *$_ })
(const { $kT })
(($eU, $eT).1)
[$eT, $eT, $eT][$eZ % $(3 3 3 4)]
(*&$eT)
(**&&mut { $eT })
$eT.clone()
Pair::new($eT, $eT).$(left right swapped().left)
larger($eT, $eT)
mem::replace(&mut $mT, $kT)
$eB.then_some($eT).unwrap_or($eT)
$eO.map_or($eT, |$pU| {$!$cT $eT })
$eO.map_or_else(|| {$f$cT $eT }, |$pU| {$!$f$cT $eT })
$eB.then(|| {$cT $eT }).unwrap_or_else(|| {$cT $eT })
$eA.into_iter().fold($eT, |$xT, $pU| {$!$cT $eT })
(0..$eN % 4).filter(|$&N| {$!$f$cB $eB }).map(|$xN| {$!$f$cU $eU }).fold($eT, |$xT, $pU| {$!$f$cT $eT })
";

const INTEGER: &str = "
$eT.$(wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub saturating_mul min max midpoint)($eT)
($eT $(& | ^) $eT)
($eT $(+ - * / % & | ^) $(1 2 3 7 100))
(($eT & 7) $(+ * -) ($eT % 5))
($eT $(<< >>) ($eJ & 7))
(!$eT)
($eI as $tT)
($eI as $tJ as $tT)
($eF as $tT)
($eL as $tT)
($eC as $tT)
$tT::from($eB)
$eT.$(wrapping_shl wrapping_shr rotate_left rotate_right unbounded_shl unbounded_shr wrapping_pow saturating_pow)($eN)
$eT.$(swap_bytes reverse_bits wrapping_neg to_be)()
($eI.$(count_ones count_zeros leading_zeros trailing_zeros leading_ones trailing_ones)() as $tT)
$eT.$(checked_add checked_sub checked_mul checked_div checked_rem checked_rem_euclid checked_div_euclid)($eT).unwrap_or($eT)
($eT.$(overflowing_add overflowing_sub overflowing_mul)($eT).0)
$eT.$(wrapping_div wrapping_rem wrapping_div_euclid wrapping_rem_euclid)($eT | 1)
$eT.clamp(1, $eT.max(1))
$(min max)($eT, $eT)
($eI.abs_diff($eI) as $tT)
$tT::from_$(le be)_bytes($eT.to_$(le be)_bytes())
<$tT as num_traits::NumCast>::from($eI).unwrap_or(9)
({ let $0 = 3; let $1 = $0 << 2; $eT ^ $1 })
($eA.iter().filter(|&&$xU| {$!$f$cB $eB }).count() as $tT)
[$eT, $eT].iter().map(|item| item & 7).$(sum product)::<$tT>()
($eU.digest(0) as $tT)
($eF.tamed().to_bits() as $tT)
(size_of::<$tU>() as $tT)
$<#[device] fn $0<X: num_traits::PrimInt>(x: X, by: u32) -> X { x.$(rotate_left(by) unsigned_shr(by%8) pow(by%2) swap_bytes()) $(^ & |) X::one() << 2 }$>$0($eT, $eN)
($eN & 7..$eN & 15).$(rev() skip(1) take(3) step_by(3)).$(rev() skip(2) take(2) step_by(2)).fold($eT, |all, it| all.rotate_left(3) ^ it as $tT)
";

const SIGNED: &str = "
$eT.$(wrapping_abs saturating_abs saturating_neg signum)()
(-($eT $(>> / %) 2))
($eT.unsigned_abs() as $tT)
";

const UNSIGNED: &str = "
$eT.$(isqrt() div_ceil(3) checked_next_power_of_two().unwrap_or(0) cast_signed().cast_unsigned())
(($eT | 1).$(ilog2() ilog10() ilog(3)) as $tT)
";

const NUMBER: &str = "
$tT::$(zero one default)()
(Pair::new($eT, $eT) + Pair::new($kT, $tT::zero())).right
(&$eT * &$tT::one())
";

const FLOAT: &str = "
($eT $(+ - * / + - * %) $eT)
($eT * $eT + $(0.1 1e-3 2.))
(-$eT)
($eI as $tT)
($eF as $tT)
$eT.$(abs sqrt floor ceil round trunc fract recip signum round_ties_even next_up next_down to_degrees)()
$eT.$(div_euclid rem_euclid midpoint)($eT)
($eT.tamed().$(min max)($eT.tamed()) + 0.0)
$eT.copysign($eT.tamed())
$eT.mul_add($eT, $eT)
$<#[device] fn $0<X: num_traits::Float>(x: X, y: $tI) -> X { x.$(abs sqrt fract)() $(+ * /) X::from(y).unwrap() - X::epsilon() }$>$0($eT, $eI)
$eT.clamp(-1.0, 9.5)
[$eT, $eT, $eT].iter().$(sum product)::<$tT>()
($(f16 bf16)::from_f32($eT as f32).to_f32() as $tT)
";

const HALF: &str = "
($eT $(+ - * /) $eT)
(-$eT)
$tT::from_f32($eF as f32)
";

const BOOL: &str = "
($eU $(== != < <= > >=) $eU)
($eI $(== != < <= > >=) $eI)
($eI $(< >) $kI)
($eB $(&& || & | ^) $eB)
(!$eB)
matches!($eU, $rU)
matches!($eI, $xI if {$!$f $eB })
$eO.$(is_some is_none)()
$eO.$(is_some_and is_none_or)(|$pU| {$!$cB $eB })
$eA.into_iter().$(all any)(|$pU| {$!$cB $eB })
({ $eA }).contains(&$eU)
($eI$(.. ..=)$eI).contains(&$eI)
$eF.$(is_nan is_finite is_infinite is_normal is_subnormal)()
$eC.$(is_lt is_le is_eq is_ne is_gt is_ge)()
cfg!(debug_assertions)
";

const ORDERING: &str = "
({ $eI }).cmp(&$eI)
($eI, $eL).cmp(&($eI, $eL))
({ $eU }).partial_cmp(&$eU).unwrap_or($eC)
$eF.tamed().total_cmp(&$eF.tamed())
$eC.then($eC).reverse()
$eC.then_with(|| {$cC $eC })
";

const OPTION: &str = "
$eT.$(or and xor)($eT)
$eT.or_else(|| {$cT $eT })
$eO.map(|$pU| {$!$cE $eE })
$eO.and_then(|$pU| -> $tT {$!$cT let $pE = $eT?;$! $eT })
$eT.filter(|$&E| {$!$cB $eB })
$eT.zip($eO).map(|pair| pair.0)
$eT.as_ref().copied()
[$eE, $eE].get($eZ % 3).copied()
$mT.take()
Some($eE).map(identical)
";

const ARRAY: &str = "
({ let $0: $tT = array::from_fn(|$xZ| {$!$cE $eE }); $0 })
$eT.map(|$pE| {$!$cE $eE })
$eT.map(identical)
";

const PAIR: &str = "
(Pair { left: $eE, ..$eT })
$eT.swapped()
({ let mut $0 = $eT; $0.set($eB, $eE); $0 })
";
