#[path = "../beyond/version_1.rs"]
mod version_1;

use crate::Outcome;
use gpured::Partial;
use version_1::{Tallied, VERSION_1, assert_resumes, sample};

#[test]
fn serde_carries_the_stored_bytes() -> Outcome {
    let text = serde_json::to_string(&sample()?)?;
    assert_eq!(text, serde_json::to_string(VERSION_1)?);
    assert_resumes(serde_json::from_str(&text)?)?;
    assert_resumes(Partial::deserialize_with(Tallied, &mut serde_json::Deserializer::from_str(&text))?)?;
    let cut = serde_json::from_str::<Partial<Tallied, i32>>(&serde_json::to_string(&VERSION_1[..30])?);
    assert!(cut.is_err_and(|error| error.to_string().contains("cut short")));
    Ok(())
}
