struct Env { };
RS_FN f32 f0_max_abs_lift(u32& panic, f32 v1_x, u64 v2_parameter) {
  const f32 v3_abs = rs::magnitude(v1_x);
  return v3_abs;
}
RS_FN f32 f1_max_abs(u32& panic, f32 v1_a, f32 v2_b) {
  const f32 v3_max = rs::max_number(v1_a, v2_b);
  return v3_max;
}
RS_FN f32 f2_finish(u32& panic, const f32& acc, const Env& env) {
  return acc;
}
RS_FN f32 f3_empty(u32& panic, const Env& env) {
  return f2_finish(panic, (0.0f), env);
}
