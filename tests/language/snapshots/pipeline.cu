struct alignas(8) T0_Option { u8 tag; u64 v1_0; /* at 8 */ };
static_assert(sizeof(T0_Option) == 16 && alignof(T0_Option) == 8 && sizeof(u64) == 8);
struct alignas(8) T1_tuple { f32 _0; /* at 0 */ T0_Option _1; /* at 8 */ };
static_assert(sizeof(T1_tuple) == 24 && alignof(T1_tuple) == 8 && sizeof(f32) == 4 && sizeof(T0_Option) == 16);
struct Env { f32 a0; f32 a1; T0_Option a2; };
RS_FN f32 f0_lambda(u32& panic, u8 v1_parameter, f32 v2_scale) {
  const f32 v3_cast = rs::cast<f32>(v1_parameter);
  const f32 v4_mul = v3_cast * v2_scale;
  return v4_mul;
}
RS_FN f32 f1_max_abs_lift(u32& panic, f32 v1_x, u64 v2_parameter) {
  const f32 v3_abs = rs::magnitude(v1_x);
  return v3_abs;
}
RS_FN f32 f2_max_abs(u32& panic, f32 v1_a, f32 v2_b) {
  const f32 v3_max = rs::max_number(v1_a, v2_b);
  return v3_max;
}
RS_FN f32 f3_finish(u32& panic, const f32& acc, const Env& env) {
  return acc;
}
RS_FN f32 f4_empty(u32& panic, const Env& env) {
  return f3_finish(panic, (0.0f), env);
}
RS_FN T0_Option f5_first_above_lift(u32& panic, f32 v1_x, u64 v2_at, f32 v3_limit) {
  T0_Option v4_chosen;
  if ((v1_x > v3_limit)) {
    const T0_Option v5_built = T0_Option{1, v2_at};
    v4_chosen = v5_built;
  }
  else {
    const T0_Option v6_built = T0_Option{0, {}};
    v4_chosen = v6_built;
  }
  return v4_chosen;
}
RS_FN T0_Option f6_first_above(u32& panic, T0_Option v1_a, T0_Option v2_b, f32 v3_limit) {
  T0_Option v4_result;
  {
    if ((v1_a.tag == u8(1ull))) {
      v4_result = v1_a;
      goto v5_end;
    }
    v4_result = v2_b;
    goto v5_end;
  }
  v5_end:;
  return v4_result;
}
RS_FN T0_Option f7_finish(u32& panic, const T0_Option& acc, const Env& env) {
  return acc;
}
RS_FN T0_Option f8_empty(u32& panic, const Env& env) {
  return f7_finish(panic, env.a2, env);
}
RS_FN T1_tuple f9_tuple(u32& panic, f32 item, u64 at, const Env& env) {
  const auto part0 = f1_max_abs_lift(panic, item, at);
  if (panic) return {};
  const auto part1 = f5_first_above_lift(panic, item, at, env.a1);
  if (panic) return {};
  return T1_tuple{part0, part1};
}
RS_FN T1_tuple f10_tuple(u32& panic, T1_tuple a, T1_tuple b, const Env& env) {
  const auto part0 = f2_max_abs(panic, a._0, b._0);
  if (panic) return {};
  const auto part1 = f6_first_above(panic, a._1, b._1, env.a1);
  if (panic) return {};
  return T1_tuple{part0, part1};
}
RS_FN T1_tuple f11_tuple(u32& panic, T1_tuple acc, const Env& env) {
  const auto part0 = f3_finish(panic, acc._0, env);
  if (panic) return {};
  const auto part1 = f7_finish(panic, acc._1, env);
  if (panic) return {};
  return T1_tuple{part0, part1};
}
RS_FN T1_tuple f12_tuple(u32& panic, const Env& env) {
  const auto part0 = f4_empty(panic, env);
  if (panic) return {};
  const auto part1 = f8_empty(panic, env);
  if (panic) return {};
  return T1_tuple{part0, part1};
}
RS_FN T1_tuple f13_composed(u32& panic, u8 item, u64 at, const Env& env) {
  const auto between = f0_lambda(panic, item, env.a0);
  if (panic) return {};
  return f9_tuple(panic, between, at, env);
}
