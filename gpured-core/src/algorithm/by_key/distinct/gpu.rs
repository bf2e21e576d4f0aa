//! Finds the ranges of the keys' pieces, and packs the keys into words. Those that `intern` cannot number are sorted, with
//! the items' places, and their runs are the groups.

use super::packing::{Field, Packing, Slot, pieces};
use crate::algorithm::by_key::plan::sort::{Kept, Moving, Room, Sort, index_bytes};
use crate::algorithm::by_key::plan::sweep::Source;
use crate::algorithm::by_key::program::for_steps;
use crate::algorithm::recording::Visit;
use crate::algorithm::{Target, recording, runs};
use crate::error::{Result, expect_at_most};
use crate::job::{Bindings, CppType, InputCode, IterationSpace, MAX_GROUPS};
use crate::memory::{Array, ArrayMut, Device, Element, Gpu, Groups, Numbers, SortedPlaces};
use crate::schedule::{self, Integers, Launch, Pipeline, Program, ProgramCache, ProgramText, Schedule, execute, past};
use gpured_kernels::{
    InternKeysArguments, InternKeysPolicy, KeyField, KeyRangesArguments, KeyRangesPolicy, THREADS, UnpackKeysArguments,
    UnpackKeysPolicy,
};
use gpured_lang::{Cx, Leeway, Type};
use std::any::TypeId;

/// The instructions that each piece adds to a key.
const PIECE_COST: usize = 8;

/// Describes a pipeline of keys, should its kernels not be compiled yet.
pub struct KeyCode<'a> {
    pub types: TypeId,
    pub ty: &'static Type,
    pub emit: &'a dyn Fn(&mut Cx) -> InputCode,
}

impl KeyCode<'_> {
    /// With the instructions for a key.
    fn program(&self, bindings: &Bindings<'_>, pieces: &[Vec<Field>]) -> Result<&'static (Program, usize)> {
        static PROGRAMS: ProgramCache<TypeId, usize> = ProgramCache::new();
        PROGRAMS.get(self.types, bindings, |cx| text((self.emit)(cx), pieces, cx))
    }

    /// The kernels that only `group_by` runs over these keys, so that tests can compile them.
    pub fn sources(&self, bindings: &Bindings<'_>) -> Result<Vec<String>> {
        let pieces = pieces(self.ty);
        let (bindings, space) =
            (packed_into(bindings, 0, &vec![Slot::default(); pieces.len()]), IterationSpace::whole(&bindings.operands));
        let source = Source::of(Pipeline::for_step(&self.program(&bindings, &pieces)?.0, bindings.view()), &space, 0);
        let ranges = Launch::new(KeyRangesPolicy::default(), KeyRangesArguments::default(), 1, THREADS);
        let mut schedule = Schedule::default();
        for launch in [ranges, Launch::new(InternKeysPolicy::default(), InternKeysArguments::default(), 1, THREADS)] {
            schedule.push_step(source.pipeline, launch.reading(source.reading(1, false, 1)))?;
        }
        Ok(schedule::sources(&schedule))
    }
}

/// The bindings under which keys are their word `word`.
pub fn packed_into<'a>(keys: &'a Bindings<'_>, word: usize, slots: &[Slot]) -> Bindings<'a> {
    let mut bindings = keys.reborrow();
    for slot in slots {
        let mask = if slot.word == word { slot.mask } else { 0 };
        [slot.least, mask, slot.shift as u64].iter().for_each(|number| bindings.captures.push(number));
    }
    bindings
}

pub struct Sorted {
    pub groups: Groups,
    pub leeway: Leeway,
    /// Those of the distinct keys.
    words: Numbers,
    fields: Vec<KeyField>,
}

/// `bindings` are those of at least one key.
pub fn sort(device: &Device, gpu: &Gpu, key: &KeyCode<'_>, bindings: &Bindings<'_>) -> Result<Sorted> {
    gpu.stream.enter()?.refuse_capture("wait for the number of distinct keys")?;
    let pieces = pieces(key.ty);
    let &(ref program, cost) = key.program(bindings, &pieces)?;
    // The tuned kernels follow the values of the keys, so a bundle has only the general ones.
    let target = if gpu.lacks_nvrtc() { Target::of(gpu).general() } else { Target::of(gpu) };
    let keys = Keys { device, target, program, cost, bindings, space: IterationSpace::whole(&bindings.operands) };
    let (present, ranges) = keys.ranges(pieces.len())?;
    let (items, packing) = (keys.space.length, Packing::new(&ranges, present < keys.space.length));

    let (mut numbered, mut members) = (None, None);
    let (words, count) = match keys.intern(&packing)? {
        Some(table) if !table.is_full => {
            let (numbers, words) = keys.rank(table, packing.word_bits[0])?;
            numbered = Some(numbers);
            let count = words.array().len();
            (words, count)
        }
        table => {
            let low_bits = table.map_or(Ok(0), |table| keys.needless_bits(&table, packing.word_bits[0]))?;
            let ((order, words), count) = (keys.sort(&packing, present, low_bits)?, packing.word_bits.len());
            let (words, offsets) = match present {
                0 => (Numbers::U64(device.upload(&[])?), Numbers::U32(device.upload(&[0])?)),
                _ => runs::find_by_words(device, gpu, words.array().part(0..count * present), count)?,
            };
            (words, members.insert(SortedPlaces { order, offsets, reaching: None }).offsets.array().len() - 1)
        }
    };
    expect_at_most("the number of groups", count, MAX_GROUPS)?;
    let groups =
        Groups { device: Some(device.clone()), items, count, keys: numbered, has_holes: present < items, members };
    Ok(Sorted { groups, leeway: program.leeway, words, fields: packing.fields(&pieces) })
}

/// Notes the general kernels of [`sort`] and [`Sorted::unpack`], if the thread records.
pub fn record(device: &Device, key: &KeyCode<'_>, bindings: &Bindings<'_>) -> Result<()> {
    if !recording::is_on() || bindings.items() == 0 {
        return Ok(());
    }
    let (pieces, items) = (pieces(key.ty), bindings.items());
    let &(ref program, cost) = key.program(bindings, &pieces)?;
    runs::record(Array::host(&[0u64]))?;
    recording::note(&mut |target, visit| {
        if !target.is_general() {
            return Ok(());
        }
        let keys = Keys { device, target, program, cost, bindings, space: IterationSpace::whole(&bindings.operands) };
        keys.plan_ranges(pieces.len(), visit)?;
        // Keys of one word, and of as many as their type can fill.
        let widest = |piece: &Vec<Field>| {
            (0, u64::MAX >> (64 - 8 * piece.iter().map(|field| field.bytes).sum::<usize>().max(1)))
        };
        for ranges in [vec![(0, 0); pieces.len()], pieces.iter().map(widest).collect()] {
            keys.plan_sort(&Packing::new(&ranges, true), items, 0, visit)?;
        }
        visit(unpacking(Array::host(&[0u64]), &[], 1, Element::of::<u64>())?)
    })
}

/// The members that `by_key/ranges.cuh` and `keys.cuh` list, and their cost. Each piece's slot follows the captures.
fn text(InputCode { body, item, .. }: InputCode, pieces: &[Vec<Field>], cx: &mut Cx) -> (ProgramText, usize) {
    let (mut cutting, mut packing) = (String::new(), String::new());
    for (index, piece) in pieces.iter().enumerate() {
        let part = |Field { offset, bytes, flip, within }: &Field| {
            format!(" | (gpured::bits_within<{offset}, {bytes}>({item}) ^ {flip}ull) << {within}")
        };
        cutting += &format!("  pieces[{index}] = 0{};\n", piece.iter().map(part).collect::<String>());
        let [least, mask, shift] = [(); 3].map(|()| cx.argument::<u64>());
        packing += &format!(" | ((own[{index}] - {least}) & {mask}) << {shift}");
    }
    let members = format!(
        "using Key = u64;
static constexpr int PIECES = {count};
static GPURED_INLINE bool pieces(u32& panic, const Env& env, u64* pieces{parameters}) {{
{statements}{cutting}  return true;
}}
template <class... Item> static GPURED_INLINE bool key(u32& panic, const Env& env, Key& key, const Item&... items) {{
  u64 own[PIECES];
  if (!pieces(panic, env, own, items...)) return false;
  key = 0{packing};
  return true;
}}
",
        count = pieces.len(),
        parameters = body.parameters(),
        statements = body.statements,
    );
    let cost = body.cost as usize + PIECE_COST * pieces.len();
    (for_steps("keys", body.operand_types, CppType::of::<u64>(cx), members), cost)
}

pub(super) struct Keys<'a, 'b> {
    pub device: &'a Device,
    pub target: Target,
    program: &'static Program,
    cost: usize,
    pub bindings: &'a Bindings<'b>,
    pub space: IterationSpace,
}

impl Keys<'_, '_> {
    pub fn gpu(&self) -> &Gpu {
        self.device.gpu().expect("only a GPU runs what is planned")
    }

    pub fn source<'s>(&'s self, bindings: &'s Bindings<'_>) -> Source<'s> {
        Source::of(Pipeline::for_step(self.program, bindings.view()), &self.space, self.cost)
    }

    /// The number of keys that are no holes, and the least and the greatest value of each piece.
    fn ranges(&self, pieces: usize) -> Result<(usize, Vec<(u64, u64)>)> {
        let mut found = self.device.filled(1 + 2 * pieces, 0u64)?;
        self.plan_ranges(pieces, &mut |mut schedule| execute(self.gpu(), &mut schedule, &mut [found.array_mut()]))?;
        let found = found.to_vec()?;
        Ok((found[0] as usize, found[1..].chunks(2).map(|ends| ((!ends[0]).min(ends[1]), ends[1])).collect()))
    }

    fn plan_ranges(&self, pieces: usize, then: Visit<'_>) -> Result<()> {
        let bindings = packed_into(self.bindings, 0, &vec![Slot::default(); pieces]);
        let (source, target, count) = (self.source(&bindings), self.target, self.space.length);
        let (sweep, mut schedule) = (source.sweep(0, true, target), Schedule::default());
        let share = count.div_ceil(target.resident_blocks()).next_multiple_of(THREADS * sweep.pack * sweep.packs);
        let arguments =
            KeyRangesArguments { count, share, found: schedule.output(Element::of::<u64>(), 1 + 2 * pieces) };
        let launch = Launch::new(
            KeyRangesPolicy { pack: sweep.pack, packs: sweep.packs },
            arguments,
            count.div_ceil(share),
            THREADS,
        );
        schedule.push_step(source.pipeline, launch.reading(source.reading_keys(sweep, target)))?;
        target.finish(&mut schedule);
        then(schedule)
    }

    /// The items' places in the order of their keys, and the words of the first `present` keys in that order. The passes
    /// over all keys leave out the `low_bits` of keys of one word.
    fn sort(&self, packing: &Packing, present: usize, low_bits: usize) -> Result<(Numbers, Numbers)> {
        let [order, words] =
            self.sorted_sizes(packing, present).map(|(bytes, len)| Numbers::unwritten(self.device, bytes, len));
        let (mut order, mut words) = (order?, words?);
        self.plan_sort(packing, present, low_bits, &mut |mut schedule| {
            execute(self.gpu(), &mut schedule, &mut [order.array_mut(), words.array_mut()])
        })?;
        if low_bits > 0 {
            self.mend([&mut order, &mut words], packing.word_bits[0], low_bits)?;
        }
        Ok((order, words))
    }

    /// The size and the number of the items of both those arrays.
    fn sorted_sizes(&self, packing: &Packing, present: usize) -> [(usize, usize); 2] {
        let (items, count) = (self.space.length, packing.word_bits.len());
        let key_bytes = if self.target.is_general() { size_of::<u64>() } else { packing.word_bytes() };
        [(index_bytes(items), items), (key_bytes, if count == 1 { items } else { count * present })]
    }

    fn plan_sort(&self, packing: &Packing, present: usize, low_bits: usize, then: Visit<'_>) -> Result<()> {
        let sizes @ [_, (key_bytes, _)] = self.sorted_sizes(packing, present);
        let (count, flat, target) = (packing.word_bits.len(), IterationSpace::flat(self.space.length), self.target);
        let bindings: Vec<_> = (0..count).map(|word| packed_into(self.bindings, word, &packing.slots)).collect();
        let of_present = IterationSpace::flat(present);
        let (mut schedule, mut room) = (Schedule::default(), Room::default());
        let [last_order, words] = sizes.map(|(bytes, len)| schedule.output(Element::unsigned(bytes), len));

        let by_word = |word: usize, order, flat| {
            let (keys, hole) = (self.source(&bindings[word]), packing.hole.filter(|_| word + 1 == count));
            Sort {
                keys,
                stored: None,
                order,
                groups: None,
                hole,
                bits: low_bits..packing.word_bits[word],
                key_bytes,
                flat,
                target,
            }
        };
        let mut order = Integers::default();
        for word in 0..count {
            let places = if word == 0 { Moving::places(&flat) } else { Moving::stored(order, &flat) }?;
            let (items, sorted_keys) = ((word + 1 == count).then_some(last_order), (count == 1).then_some(words));
            let kept = Kept { items, sorted_keys, ..Kept::default() };
            order = by_word(word, order, &flat).add_within(&mut schedule, places, kept, &mut room)?.items;
        }
        for word in (0..count).filter(|_| count > 1) {
            by_word(word, order, &of_present).add_copy(&mut schedule, past(words, word * present * key_bytes))?;
        }
        target.finish(&mut schedule);
        then(schedule)
    }
}

impl Sorted {
    /// Writes the distinct keys to `keys`.
    pub fn unpack(&self, gpu: &Gpu, keys: ArrayMut<'_>) -> Result<()> {
        execute(gpu, &mut unpacking(self.words.array(), &self.fields, self.groups.count, keys.element())?, &mut [keys])
    }
}

/// The schedule that makes `count` keys of the type `key` from their `words`.
fn unpacking<'a>(words: Array<'a>, fields: &[KeyField], count: usize, key: &'static Element) -> Result<Schedule<'a>> {
    let (policy, mut schedule) = (UnpackKeysPolicy { word_bytes: words.element().size }, Schedule::default());
    let arguments = UnpackKeysArguments {
        count,
        words: schedule.infallible_input(words),
        fields: schedule.table(bytemuck::cast_slice(fields).iter().copied()),
        field_count: fields.len(),
        key_bytes: key.size,
        is_padded: usize::from(fields.iter().map(|field| field.bytes).sum::<usize>() < key.size),
        keys: schedule.output(key, count),
    };
    if count > 0 {
        schedule.push(Launch::new(policy, arguments, count.div_ceil(THREADS), THREADS))?;
    }
    Ok(schedule)
}
