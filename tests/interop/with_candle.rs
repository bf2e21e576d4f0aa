use crate::Outcome;
use crate::common::{bits, noise, tree_sum};
use candle_core::{D, DType, Tensor};
use gpured::ops::{ArgMin, Max, Mean, Min, Sum};
use gpured::{BorrowedTensor, ReduceTensor, prelude::*};

/// Runs `test` on candle's CPU and, where both libraries have a GPU, on both kinds of its streams.
fn on_each_device(test: impl Fn(&candle_core::Device) -> Outcome) -> Outcome {
    #[cfg(feature = "candle-0_11-cuda")]
    if Device::auto()?.is_gpu() {
        let _alone = crate::cuda_alone();
        test(&candle_core::Device::new_cuda(0)?)?;
        test(&candle_core::Device::new_cuda_with_stream(0)?)?;
    }
    test(&candle_core::Device::Cpu)
}

/// Whole, permuted, narrowed and broadcast.
fn layouts(x: &Tensor) -> Outcome<[Tensor; 4]> {
    let narrowed = x.narrow(2, 3, 29)?.narrow(0, 1, 3)?;
    Ok([x.clone(), x.permute([2, 0, 1])?, narrowed, x.narrow(1, 2, 1)?.broadcast_as((5, 4, 41))?])
}

fn items<T: candle_core::WithDType>(x: &Tensor) -> Outcome<(Vec<usize>, Vec<T>)> {
    Ok((x.dims().into(), x.flatten_all()?.to_vec1()?))
}

#[test]
fn sums_and_extremes_agree_with_candle_on_strided_tensors() -> Outcome {
    // Small whole numbers, whose sums are exact in any order.
    let host: Vec<f32> = (0..5 * 7 * 41).map(|i| (i * 7919 % 1439 - 700) as f32).collect();
    let on_cpu = layouts(&Tensor::from_slice(&host, (5, 7, 41), &candle_core::Device::Cpu)?)?;
    let place_of_min = ArgMin.then(lambda!(|best: (u64, f32)| best.0 as u32));
    on_each_device(|device| {
        for (x, theirs) in layouts(&Tensor::from_slice(&host, (5, 7, 41), device)?)?.iter().zip(&on_cpu) {
            for dim in 0..3 {
                assert_eq!(items::<f32>(&x.reduce_dims::<f32>(Sum, dim)?)?, items(&theirs.sum(dim)?)?);
            }
            assert_eq!(items::<f32>(&x.reduce_dims::<f32>(Sum, (0, 2))?)?, items(&theirs.sum((0, 2))?)?);
            assert_eq!(items::<f32>(&x.reduce_dims::<f32>(Min, 1)?)?, items(&theirs.min(1)?)?);
            assert_eq!(items::<f32>(&x.reduce_dims::<f32>(Max, D::Minus1)?)?, items(&theirs.max(2)?)?);
            assert_eq!(items::<u32>(&x.reduce_dims::<f32>(place_of_min, 2)?)?, items(&theirs.argmin(2)?)?);
        }
        Ok(())
    })
}

#[test]
fn a_result_has_the_trees_bits_and_stays_on_its_device() -> Outcome {
    let host = noise(3 * 50_001);
    let expected: Vec<f32> = host.chunks(50_001).map(tree_sum).collect();
    on_each_device(|device| {
        let sums = || -> Outcome {
            let sums = Tensor::from_slice(&host, (3, 50_001), device)?.t()?.reduce_dims::<f32>(Sum, 0)?;
            assert!(sums.device().same_device(device));
            assert_eq!(bits(&sums.to_vec1()?), bits(&expected));
            Ok(())
        };
        let bound = || {
            // candle copies and frees without making its context current on a new thread.
            device.synchronize()?;
            sums()
        };
        std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(bound)).into_iter().try_for_each(|thread| thread.join().expect("it passes"))
        })
    })
}

#[reduction]
fn quotient(a: i64, b: i64) -> i64 {
    a / b
}

#[test]
fn a_users_operator_runs_and_its_failure_is_reported() -> Outcome {
    on_each_device(|device| {
        let x = Tensor::new(&[[100i64, 5], [7, 0]], device)?;
        if device.is_cuda() {
            assert!(x.reduce_dims::<i64>(Quotient, 1).is_err_and(|error| error.to_string().contains("with_candle.rs")));
        }
        assert_eq!(x.narrow(0, 0, 1)?.reduce_dims::<i64>(Quotient, 1)?.to_vec1::<i64>()?, [20]);
        Ok(())
    })
}

#[test]
fn odd_tensors_give_results_or_errors() -> Outcome {
    on_each_device(|device| {
        let x = Tensor::new(&[[half::f16::ONE; 3]; 2], device)?;
        let total = x.reduce_dims::<half::f16>(Sum, (0, 1))?;
        assert_eq!((total.dtype(), total.to_scalar::<f32>()?), (DType::F32, 6.0));
        let empty = x.narrow(1, 3, 0)?;
        assert_eq!(empty.reduce_dims::<half::f16>(Sum, 1)?.to_vec1::<f32>()?, [0.0, 0.0]);
        assert_eq!(empty.reduce_dims::<half::f16>(Sum, 0)?.dims(), [0]);
        assert!(empty.reduce_dims::<half::f16>(Max, 1).is_err());
        assert!(x.reduce_dims::<f32>(Sum, 0).is_err_and(|error| error.to_string().contains("dtype")));
        assert!(x.reduce_dims::<half::f16>(Sum, 2).is_err());
        Ok(())
    })
}

#[test]
fn scans_keys_stages_and_selection_agree_with_candle() -> Outcome {
    // Distinct whole numbers, whose sums are exact in any order.
    let host: Vec<f32> = (0..5 * 7 * 41).map(|i| (i * 7919 % 1439 - 700) as f32).collect();
    let on_cpu = layouts(&Tensor::from_slice(&host, (5, 7, 41), &candle_core::Device::Cpu)?)?;
    on_each_device(|device| {
        for (x, theirs) in layouts(&Tensor::from_slice(&host, (5, 7, 41), device)?)?.iter().zip(&on_cpu) {
            let (borrowed, theirs, (first, rows, columns)) =
                (BorrowedTensor::<f32>::new(x)?, theirs.contiguous()?, x.dims3()?);
            let view = borrowed.view()?;
            let sums = view.axis(1).scan(Sum).collect()?.into_tensor(x.shape(), device)?;
            assert_eq!(items::<f32>(&sums)?, items(&theirs.cumsum(1)?)?);

            let gaps =
                view.axis(2).with(Max).map(lambda!(|(v, top)| v - top)).collect()?.into_tensor(x.shape(), device)?;
            assert_eq!(items::<f32>(&gaps)?, items(&theirs.broadcast_sub(&theirs.max_keepdim(2)?)?)?);

            let best = view.axis(2).top_k(3)?.places.map(lambda!(|place| place as u32)).collect()?;
            let order = theirs.arg_sort_last_dim(false)?.narrow(2, 0, 3)?;
            assert_eq!(items::<u32>(&best.into_tensor((first, rows, 3), device)?)?, items(&order)?);

            let keys = Tensor::from_iter((0..first as u32).map(|place| place * 5 % 3), device)?;
            let added = Sum.reduce(view.axis(0).by_key(BorrowedTensor::<u32>::new(&keys)?.view()?, 3))?;
            let zeros = Tensor::zeros((3, rows, columns), DType::F32, theirs.device())?;
            let expected = zeros.index_add(&keys.to_device(theirs.device())?, &theirs, 0)?;
            assert_eq!(items::<f32>(&added.into_tensor((3, rows, columns), device)?)?, items(&expected)?);
        }
        Ok(())
    })
}

#[test]
fn a_buffer_becomes_a_tensor_only_of_its_size_and_on_its_device() -> Outcome {
    let (cpu, device) = (candle_core::Device::Cpu, Device::auto()?);
    let means = || Mean.reduce(view(&[1.0f32, 3.0, 5.0, 9.0]).chunks(2));
    assert_eq!(means()?.into_tensor((1, 2), &cpu)?.to_vec2::<f32>()?, [[2.0, 7.0]]);
    for shape in [(3, 1), (usize::MAX, 3)] {
        assert!(means()?.into_tensor(shape, &cpu).unwrap_err().to_string().contains("a buffer of 2 items"));
    }
    assert_eq!(device.upload(&[1u8])?.into_tensor(1, &cpu).is_err(), device.is_gpu());
    Ok(())
}
