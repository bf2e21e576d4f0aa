//! Each refusal with its exact message. `TRYBUILD=overwrite` records new ones.

#[test]
fn mistakes_are_compile_errors_on_the_users_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
