use crate::error::{Result, reserve};

/// The key of each run, and the offsets that cut the runs.
pub fn find<K: Copy + Eq>(keys: &[K]) -> Result<(Vec<K>, Vec<u64>)> {
    // Counting first makes a lack of memory an error, where a growing vector would abort.
    let runs =
        keys.iter().zip(keys.iter().skip(1)).filter(|(key, next)| key != next).count() + usize::from(!keys.is_empty());
    let (mut run_keys, mut starts, mut end) = (reserve(runs)?, reserve(runs + 1)?, 0);
    starts.push(0);
    for run in keys.chunk_by(K::eq) {
        end += run.len() as u64;
        run_keys.push(run[0]);
        starts.push(end);
    }
    Ok((run_keys, starts))
}
