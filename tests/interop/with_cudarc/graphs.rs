use super::{is_emulated, separate_context};
use crate::Outcome;
use crate::common::{bits, noise, skewed_keys, tree_sum};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaGraph, CudaStream, DevicePtr};
use gpured::ops::{Max, Sum};
use gpured::{Error, Offsets, each, in_place, prelude::*, stack};
use std::sync::Arc;

fn device_on(context: &Arc<CudaContext>) -> Outcome<(Arc<CudaStream>, Device)> {
    // SAFETY: each slice is used on one stream. A captured stream cannot wait for cudarc's earlier events.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    Ok((stream.clone(), Device::from_cudarc(&stream)?))
}

/// In the strictest mode.
fn capture(stream: &Arc<CudaStream>, calls: impl FnOnce() -> Outcome) -> Outcome<CudaGraph> {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    let outcome = calls();
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    outcome?;
    Ok(graph?.ok_or("nothing was captured")?)
}

/// The driver lets go of a destroyed graph's memory on a thread of its own.
fn soon(mut is_done: impl FnMut() -> Outcome<bool>) -> Outcome {
    for _ in 0..1000 {
        if is_done()? {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Err("the graph's memory was never freed".into())
}

#[test]
fn a_graph_replays_after_other_calls_have_grown_the_scratch() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), len) = (device_on(&context)?, if is_emulated() { 200_001 } else { 3_000_001 });
    let (mut x, mut sum) = (stream.alloc_zeros::<f32>(len)?, stream.alloc_zeros::<f32>(1)?);
    let mut call = || Ok(Sum.reduce_into(&device.borrow(&x)?, device.borrow_mut(&mut sum)?)?);
    call()?;
    let (small, graph) = (device.counters().scratch_bytes, capture(&stream, call)?);
    assert!(small > 0);

    let ones = device.filled(1 << 18, 1.0f32)?;
    let halves = Sum.reduce(ones.broadcast([16, 1 << 18]).segments(&[0u32, 1 << 21, 1 << 22]))?;
    assert_eq!(halves.to_vec()?, [2_097_152.0; 2]);
    assert!(device.counters().scratch_bytes > small);
    drop((ones, halves, device));

    for shift in 0..3 {
        let host = &noise(len + shift)[shift..];
        stream.memcpy_htod(host, &mut x)?;
        graph.launch()?;
        assert_eq!(bits(&stream.clone_dtoh(&sum)?), bits(&[tree_sum(host)]));
    }
    Ok(())
}

#[test]
fn every_grouping_replays_with_tables_of_its_own() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), host) = (device_on(&context)?, noise(30_000));
    let (x, cuts) = (device.upload(&host)?, [0u32, 7, 7, 30_000]);
    let vectors = host.chunks(10_000).map(|part| device.upload(part)).collect::<Result<Vec<_>, _>>()?;
    let offsets = device.upload(&cuts)?;
    let checked = Offsets::new(&offsets)?;
    let (mut short, mut long) = (device.filled(9, 0.0f32)?, device.filled(20_000, 0.0f32)?);
    let mut calls = || {
        Sum.reduce_into(x.segments(&offsets), short.slice_mut(..3))?;
        Sum.reduce_into(x.segments(&checked), short.slice_mut(3..6))?;
        Sum.reduce_into(each(&vectors), short.slice_mut(6..))?;
        Sum.reduce_into(stack(&vectors), long.slice_mut(..10_000))?;
        Ok(Sum.reduce_into(x.shape([3, 10_000]).axis(0), long.slice_mut(10_000..))?)
    };
    calls()?;
    let graph = capture(&stream, calls)?;

    let segments = cuts.windows(2).map(|cut| tree_sum(&host[cut[0] as usize..cut[1] as usize]));
    let expected: Vec<f32> = segments.clone().chain(segments).chain(host.chunks(10_000).map(tree_sum)).collect();
    let columns: Vec<f32> = (0..10_000).map(|i| host[i] + host[10_000 + i] + host[20_000 + i]).collect();
    for _ in 0..2 {
        assert_eq!(Sum.reduce(each([x.slice(..0), x.slice(..1)]))?.to_vec()?, [0.0, host[0]]);
        short.copy_from(&[0.0; 9])?;
        long.copy_from(&[0.0; 20_000])?;
        graph.launch()?;
        assert_eq!(bits(&short.to_vec()?), bits(&expected));
        assert_eq!(bits(&long.to_vec()?), bits(&columns.repeat(2)));
    }
    Ok(())
}

#[test]
fn what_cannot_be_captured_is_an_error_and_the_capture_goes_on() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut total) = (device.upload(&[1i64, 2, 3, 4])?, device.filled(1, 0i64)?);
    let offsets = device.upload(&[0u32, 4])?;
    Sum.prepare_accumulate_into(&x, &mut total)?;
    let graph = capture(&stream, || {
        let launches = device.counters().launches;
        let outcomes = [
            Sum.reduce(&x).map(drop),
            Sum.reduce(x.chunks(2)).map(drop),
            Sum.reduce(x.runs(&x)).map(drop),
            Sum.reduce_into(x.chunks(2), &mut [0i64; 2]),
            Sum.reduce_into(&[1i64, 2], &mut total),
            Sum.reduce_into(x.segments(&[0u32, 4]), &mut total),
            Sum.reduce_into(device.streamed(&[1i64, 2]), &mut total),
            Sum.partial(&x, 0).map(drop),
            Offsets::new(&offsets).map(drop),
            device.upload(&[1u8]).map(drop),
            device.filled(1, 1u8).map(drop),
            total.copy_from(&[5]),
            x.to_vec().map(drop),
            device.synchronize(),
        ];
        for (place, outcome) in outcomes.into_iter().enumerate() {
            assert!(matches!(outcome, Err(Error::Unsupported { .. })), "call {place}: {outcome:?}");
        }
        assert_eq!(device.counters().launches, launches);
        Ok(Sum.accumulate_into(&x, &mut total)?)
    })?;
    assert_eq!(total.to_vec()?, [0]);
    (0..3).try_for_each(|_| graph.launch())?;
    assert_eq!(total.to_vec()?, [30]);
    Ok(())
}

#[test]
fn a_graph_reads_the_results_of_any_earlier_verb() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut total) = (device.upload(&[3u64, 3, 1, 4])?, device.filled(1, 0u64)?);
    let (best, none, (keys, sums)) = (x.top_k(2)?, x.top_k(0)?, Sum.reduce(x.runs(&x))?);
    let results = [
        (x.collect()?, 11),
        (x.slice(..0).collect()?, 0),
        (x.filter(lambda!(|v| v > 1)).collect()?, 10),
        (x.scan(Max).collect()?, 13),
        (x.with(Max).map(lambda!(|(_, top)| top)).collect()?, 16),
        (Max.reduce(x.chunks(3))?, 7),
        (Sum.reduce(x.by_key(&x, 5))?, 11),
        (best.values, 7),
        (best.places, 3),
        (best.counts, 2),
        (none.counts, 0),
        (keys, 8),
        (sums, 11),
    ];
    for (place, (result, sum)) in results.iter().enumerate() {
        Sum.prepare_into(result, &mut total)?;
        capture(&stream, || Ok(Sum.reduce_into(result, &mut total)?))?.launch()?;
        assert_eq!(total.to_vec()?, [*sum], "result {place}");
    }
    Ok(())
}

#[test]
fn stages_after_each_are_captured() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (mut vectors, mut results) = ([device.filled(3, 0i64)?, device.filled(2, 0)?], device.filled(9, 0i64)?);
    let calls = |vectors: &[Buffer<i64>], results: &mut Buffer<i64>| {
        let below_top = each(vectors).with(Max).map(lambda!(|(v, top): (i64, i64)| top - v));
        Max.reduce_into(each(vectors).scan(Sum), results.slice_mut(..2))?;
        Sum.reduce_into(&below_top, results.slice_mut(2..4))?;
        below_top.collect_into(results.slice_mut(4..))
    };
    calls(&vectors, &mut results)?;
    let graph = capture(&stream, || Ok(calls(&vectors, &mut results)?))?;
    vectors[0].copy_from(&[4, -1, 2])?;
    vectors[1].copy_from(&[10, 30])?;
    graph.launch()?;
    assert_eq!(results.to_vec()?, [5, 40, 7, 20, 0, 5, 2, 20, 0]);
    Ok(())
}

#[test]
fn a_refused_call_leaves_none_of_its_stages_in_the_graph() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut stored, mut out) = (device.filled(3, 1i64)?, device.filled(3, 9i64)?, device.filled(3, 0i64)?);
    let (keys, offsets) = (device.upload(&[0u8, 1, 1])?, [0u32, 1, 2, 3]);
    let graph = capture(&stream, || {
        let (launches, sums) = (device.counters().launches, x.scan(Sum).exclusive());
        let outcomes = [
            Sum.reduce_into(sums.storing(&mut stored).segments(&offsets), &mut out),
            Sum.reduce_into(sums.storing(&mut stored).by_key(&[0u8, 1, 2], 3), &mut out),
            Sum.reduce(sums.storing(&mut stored)).map(drop),
            Sum.partial(sums.storing(&mut stored), 0).map(drop),
            sums.storing(&mut stored).segments(&offsets).scan(Sum).collect_into(&mut out),
            sums.storing(&mut stored).runs(&keys).with(Max).map(lambda!(|(_, top)| top)).collect_into(&mut out),
            sums.storing(&mut stored).filter(lambda!(|v| v > 0)).collect().map(drop),
            sums.storing(&mut stored).compact_into(&mut out, &mut [0]),
            sums.storing(&mut stored).top_k_into(3, (&mut [0; 3], &mut out, &mut [0])),
        ];
        for (place, outcome) in outcomes.into_iter().enumerate() {
            assert!(matches!(outcome, Err(Error::Unsupported { .. })), "call {place}: {outcome:?}");
        }
        assert_eq!(device.counters().launches, launches);
        Ok(x.collect_into(&mut out)?)
    })?;
    graph.launch()?;
    assert_eq!((stored.to_vec()?, out.to_vec()?), (vec![9; 3], vec![1; 3]));
    Ok(())
}

#[test]
fn a_buffer_dropped_during_capture_lives_as_long_as_the_graph() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let mut total = device.filled(1, 0i64)?;
    let (before, x) = (device.counters().held_bytes, device.filled(1000, 3i64)?);
    let graph = capture(&stream, || {
        Sum.reduce_into(&x, &mut total)?;
        drop(x);
        Ok(())
    })?;
    drop(device.filled(1000, -1i64)?);
    graph.launch()?;
    assert_eq!(total.to_vec()?, [3000]);
    assert!(device.counters().held_bytes > before);

    drop(graph);
    soon(|| Ok(device.synchronize().map(|()| device.counters().held_bytes == before)?))
}

#[test]
fn a_graph_keeps_the_buffers_that_it_reads_and_writes() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let mut total = device.filled(1, 0i64)?;
    let in_buffers = || device.counters().held_bytes - device.counters().scratch_bytes;
    let before = in_buffers();
    let (x, prices) = (device.upload(&[1usize, 0, 1])?, device.upload(&[5i64, 20])?);
    let (offsets, mut sums, price) = (device.upload(&[0u32, 1, 3])?, device.filled(2, 0i64)?, prices.table());
    let both = Offsets::new(&device.upload(&[0u32, 2])?)?;
    let graph = capture(&stream, || {
        Sum.reduce_into(x.map(lambda!(|i| price[i & 1])).segments(&offsets), &mut sums)?;
        Ok(Sum.reduce_into(sums.segments(&both), &mut total)?)
    })?;
    drop((x, prices, offsets, sums, both));
    let successors = [(); 4].map(|()| device.filled(3, -1i64));
    graph.launch()?;
    assert_eq!(total.to_vec()?, [45]);
    for successor in successors {
        assert_eq!(successor?.to_vec()?, [-1; 3]);
    }
    drop(graph);
    soon(|| Ok(device.synchronize().map(|()| in_buffers() == before)?))
}

#[test]
fn capturing_again_and_again_frees_the_earlier_graphs_memory() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut totals) = (device.upload(&[1i64, 2])?, device.filled(1, 0i64)?);
    let mut held_with_a_new_graph = || -> Outcome<u64> {
        let _graph = capture(&stream, || Ok(Sum.reduce_into(each([&x]), &mut totals)?))?;
        Ok(device.counters().held_bytes)
    };
    let first = held_with_a_new_graph()?;
    soon(|| Ok(held_with_a_new_graph()? == first))
}

/// A device that freed it could not know that no other thread is just starting a capture on that stream.
#[test]
fn a_graphs_memory_is_left_to_its_own_device() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), (_, other)) = (device_on(&context)?, device_on(&context)?);
    let (x, mut total) = (device.upload(&[1i64, 2])?, device.filled(1, 0i64)?);
    let graph = capture(&stream, || Ok(Sum.reduce_into(&x, &mut total)?))?;
    let held = device.counters().held_bytes;
    drop((x, graph));
    other.synchronize()?;
    assert_eq!(device.counters().held_bytes, held);
    Ok(())
}

#[test]
fn a_call_that_lets_go_of_another_context_stays_in_its_own() -> Outcome {
    let (_alone, primary) = context!();
    let device = Device::from_cudarc(&primary.new_stream()?)?;
    let x = device.upload(&[1i64, 2])?;
    for context_outlives_graph in [true, false] {
        let (stream, doomed) = device_on(&separate_context(&primary)?)?;
        let (y, mut total) = (doomed.upload(&[3i64])?, doomed.filled(1, 0i64)?);
        let graph = capture(&stream, || Ok(Sum.reduce_into(each([&y]), &mut total)?))?;
        let (_context, lingering) = (context_outlives_graph.then(|| stream.context().clone()), Arc::downgrade(&stream));
        drop((y, total, doomed, graph, stream));
        primary.bind_to_thread()?;
        soon(|| {
            assert_eq!(Sum.reduce(x.zip(&[0i64; 2]).map(lambda!(|(v, _)| v)))?, 3);
            assert_eq!(cudarc::driver::result::ctx::get_current()?, Some(primary.cu_ctx()));
            Ok(lingering.strong_count() == 0)
        })?;
    }
    Ok(())
}

#[test]
fn other_devices_work_and_go_during_a_capture() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut total) = (device.upload(&[1i64, 2, 3, 4])?, device.filled(1, 0i64)?);
    let graph = capture(&stream, || {
        Sum.reduce_into(&x, &mut total)?;
        assert_eq!(Max.reduce(&Device::cuda(0)?.with_new_stream()?.upload(&[3u16, 8, 1])?)?, 8);
        Ok(())
    })?;
    graph.launch()?;
    assert_eq!(total.to_vec()?, [10]);
    Ok(())
}

#[test]
fn failures_come_and_go_between_replays() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut maxima, mut total) = (device.upload(&[4i32, 5])?, device.filled(2, 1i32)?, device.filled(1, 0i64)?);
    let mut lent = stream.alloc_zeros::<i64>(1)?;
    let graph = capture(&stream, || {
        Sum.reduce_into(&maxima, &mut total)?;
        Ok(Sum.reduce_into(&maxima, device.borrow_mut(&mut lent)?)?)
    })?;
    assert_eq!(total.to_vec()?, [0]);

    Max.reduce_into(x.segments(&[0u32, 0, 2]), &mut maxima)?;
    graph.launch()?;
    assert!(matches!((total.to_vec(), device.synchronize()), (Err(Error::Empty { .. }), Err(Error::Empty { .. }))));

    maxima.copy_from(&[4, 5])?;
    graph.launch()?;
    assert_eq!((total.to_vec()?, device.synchronize(), stream.clone_dtoh(&lent)?), (vec![9], Ok(()), vec![9]));
    Ok(())
}

#[test]
fn a_borrow_that_would_wait_for_events_is_refused_and_spoils_nothing() -> Outcome {
    let (_alone, context) = context!();
    let stream = context.new_stream()?;
    let (device, x) = (Device::from_cudarc(&stream)?, stream.alloc_zeros::<f32>(3)?);
    let (own, mut sum) = (device.upload(&[1.0f32, 2.0])?, device.filled(1, 0.0f32)?);
    Sum.prepare_into(&own, &mut sum)?;
    let graph = capture(&stream, || {
        assert!(device.borrow(&x).is_err_and(|error| error.to_string().contains("disable_event_tracking")));
        Ok(Sum.reduce_into(&own, &mut sum)?)
    })?;
    graph.launch()?;
    assert_eq!(sum.to_vec()?, [3.0]);
    Ok(())
}

#[test]
fn safe_code_cannot_capture_a_slice_that_it_could_free_before_a_replay() -> Outcome {
    let (_alone, context) = context!();
    for stream in [context.per_thread_stream(), context.new_stream()?] {
        let device = Device::from_cudarc(&stream)?;
        let (x, mut y) = (stream.clone_htod(&[1.0f32, 2.0])?, stream.alloc_zeros::<f32>(1)?);
        let (own, mut sum) = (device.upload(&[4.0f32])?, device.filled(1, 0.0f32)?);
        let (borrowed, mut target) = (device.borrow(&x)?, device.borrow_mut(&mut y)?);
        capture(&stream, || {
            for refused in [Sum.reduce_into(&borrowed, &mut sum), Sum.reduce_into(&own, &mut target)] {
                assert!(refused.unwrap_err().to_string().contains("disable_event_tracking"));
            }
            Ok(Sum.reduce_into(&own, &mut sum)?)
        })?
        .launch()?;
        assert_eq!(sum.to_vec()?, [4.0]);
    }
    Ok(())
}

#[test]
fn calls_by_borrowed_keys_replay_with_new_keys_and_report_a_bad_one() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), host) = (device_on(&context)?, noise(20_000));
    let (x, mut keys) = (stream.clone_htod(&host)?, stream.alloc_zeros::<u32>(20_000)?);
    let (mut sums, mut greatest) = (device.filled(3 * 600, 0.0f32)?, device.filled(600, 0.0f32)?);
    let mut calls = || {
        let (x, keys) = (device.borrow(&x)?, device.borrow(&keys)?);
        Sum.reduce_into(x.by_key(&keys, 600), sums.slice_mut(..600))?;
        Sum.reduce_into(x.view().broadcast([2, 20_000]).axis(1).by_key(&keys, 600), sums.slice_mut(600..))?;
        Ok(Max.or(0.0f32).reduce_into(x.by_key(&keys, 600), &mut greatest)?)
    };
    calls()?;
    let graph = capture(&stream, calls)?;

    for groups in [600, 7] {
        let drawn = skewed_keys(20_000, groups);
        stream.memcpy_htod(&drawn, &mut keys)?;
        graph.launch()?;
        let expected = (Sum, Max.or(0.0f32)).reduce(view(&host).by_key(&drawn, 600))?.to_vec()?;
        let (expected_sums, expected_greatest): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
        assert_eq!((bits(&sums.to_vec()?), greatest.to_vec()?), (bits(&expected_sums.repeat(3)), expected_greatest));
    }
    stream.memcpy_htod(&[600u32], &mut keys)?;
    graph.launch()?;
    assert!([sums, greatest].iter().all(|results| matches!(results.to_vec(), Err(Error::Key { index: 0, .. }))));
    Ok(())
}

#[test]
fn a_scan_and_a_compaction_replay_with_new_items() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), len) = (device_on(&context)?, 30_000);
    let mut x = stream.alloc_zeros::<f32>(len)?;
    let (mut sums, mut kept, mut count) =
        (device.filled(len, 0.0f32)?, device.filled(len, 0.0f32)?, device.filled(1, 0u64)?);
    let mut calls = || {
        let x = device.borrow(&x)?;
        x.view().scan(Sum).collect_into(&mut sums)?;
        Ok(sums.filter(lambda!(|sum| sum > 0.0)).compact_into(&mut kept, &mut count)?)
    };
    calls()?;
    let graph = capture(&stream, calls)?;

    for host in noise(2 * len).chunks(len) {
        stream.memcpy_htod(host, &mut x)?;
        graph.launch()?;
        let mut expected = view(host).scan(Sum).collect()?.to_vec()?;
        assert_eq!(bits(&sums.to_vec()?), bits(&expected));
        expected.retain(|&sum| sum > 0.0);
        assert_eq!(bits(&kept.to_vec()?[..count.to_vec()?[0] as usize]), bits(&expected));
    }
    Ok(())
}

#[test]
fn a_graph_keeps_the_buffers_between_stages() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (mut x, mut greatest) = (stream.alloc_zeros::<i32>(5)?, device.filled(1, 0i32)?);
    let mut call = || {
        let x = device.borrow(&x)?;
        let small = x.view().map(lambda!(|v| {
            assert!(v < 100);
            v
        }));
        Ok(Max.reduce_into(small.scan(Max).scan(Max.or(0)).exclusive(), &mut greatest)?)
    };
    call()?;
    let graph = capture(&stream, call)?;

    for (host, expected) in [([1, 7, 2, 3, 9], Some(7)), ([1, 100, 2, 3, 9], None), ([4, 1, 2, 3, 9], Some(4))] {
        let _takes_freed_memory = device.filled(5, 99i32)?;
        stream.memcpy_htod(&host, &mut x)?;
        graph.launch()?;
        assert_eq!(greatest.to_vec().ok(), expected.map(|item| vec![item]));
    }
    Ok(())
}

#[test]
fn updates_in_place_and_fused_stages_replay() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), host) = (device_on(&context)?, noise(40_000));
    let (mut x, mut total) = (device.upload(&host)?, device.filled(1, 0.0f32)?);
    let step = |x: &mut Buffer<f32>, total: &mut Buffer<f32>| -> Outcome {
        in_place(&mut *x).chunks(20_000).with(Max).map(lambda!(|(v, top)| v - top / 2.0)).write_back()?;
        Ok(Sum.reduce_into(in_place(x).map(lambda!(|v| 1.0 - v)).writing_back(), total)?)
    };
    step(&mut x, &mut total)?;
    let graph = capture(&stream, || step(&mut x, &mut total))?;
    graph.launch()?;
    graph.launch()?;

    let (mut expected, mut expected_total) = (Device::cpu().upload(&host)?, Device::cpu().filled(1, 0.0f32)?);
    (0..3).try_for_each(|_| step(&mut expected, &mut expected_total))?;
    let host = expected.to_vec()?;
    assert_eq!((bits(&x.to_vec()?), total.to_vec()?), (bits(&host), vec![tree_sum(&host)]));
    Ok(())
}

#[test]
fn the_best_items_replay() -> Outcome {
    let (_alone, context) = context!();
    let ((stream, device), len) = (device_on(&context)?, 30_000);
    let mut x = stream.alloc_zeros::<f32>(len)?;
    let mut to = (device.filled(9, 0u64)?, device.filled(9, 0.0f32)?, device.filled(1, 0u64)?);
    let mut call = || Ok(device.borrow(&x)?.top_k_into(9, (&mut to.0, &mut to.1, &mut to.2))?);
    call()?;
    let graph = capture(&stream, call)?;

    for host in noise(2 * len).chunks(len) {
        stream.memcpy_htod(host, &mut x)?;
        graph.launch()?;
        assert_eq!(to.0.to_vec()?, view(host).top_k(9)?.places.to_vec()?);
    }
    Ok(())
}

#[test]
fn a_buffer_is_handed_to_cudarc_and_copied_only_if_a_graph_has_it() -> Outcome {
    let (_alone, context) = context!();
    let (stream, device) = device_on(&context)?;
    let (x, mut sums) = (device.upload(&[1i64, 5, 4, 2])?, device.filled(2, 0i64)?);
    let (held, maxima) = (device.counters().held_bytes, Max.reduce(x.chunks(2))?);
    let (address, with_maxima) = (maxima.as_ptr()? as u64, device.counters().held_bytes);
    let slice = maxima.into_cudarc()?;
    assert_eq!((stream.clone_dtoh(&slice)?, slice.device_ptr(&stream).0), (vec![5, 4], address));
    assert!((held..with_maxima).contains(&device.counters().held_bytes));

    Sum.reduce_into(x.chunks(2), &mut sums)?;
    let graph = capture(&stream, || Ok(Max.reduce_into(x.chunks(2), &mut sums)?))?;
    let copy = sums.into_cudarc()?;
    graph.launch()?;
    assert_eq!(stream.clone_dtoh(&copy)?, [6, 6]);
    let failed = x.map(lambda!(|v| 10 / (v - 4))).collect()?;
    assert!(matches!(failed.into_cudarc(), Err(Error::Panicked { .. })));
    Ok(())
}
