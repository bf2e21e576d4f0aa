use gpured::prelude::*;

trait Modular {
    fn add(self, other: Self) -> Self;
}

impl Modular for u64 {
    fn add(self, other: Self) -> Self {
        (self + other) % 97
    }
}

#[reduction]
fn total(a: u64, b: u64) -> u64 {
    a.add(b)
}

fn main() {
    let items = [90u64, 10];
    let on = |device: Device| Total.reduce(&device.upload(&items)?);
    if let Ok(got) = on(Device::auto().unwrap()) {
        assert_eq!(got, on(Device::cpu()).unwrap());
    }
}
