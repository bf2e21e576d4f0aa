struct Env { };
RS_FN u32 f0_lift(u32& panic, const u32& item, u64 at, const Env& env) {
  return item;
}
RS_FN u32 f1_gcd(u32& panic, u32 v1_a, u32 v2_b) {
  u32 v3_a = v1_a;
  u32 v4_b = v2_b;
  {
    for (;;) {
      {
        const u32 v5_read = v4_b;
        if ((v5_read != u32(0ull))) {
          const u32 v6_read = v4_b;
          const u32 v7_read = v3_a;
          const u32 v8_read = v4_b;
          if (v8_read == 0) { panic = 1; return {}; }
          const u32 v9_rem = rs::rem(v7_read, v8_read);
          v3_a = v6_read;
          v4_b = v9_rem;
          goto v10_end;
        }
        goto v11_end;
      }
      v10_end:;
    }
  }
  v11_end:;
  const u32 v12_read = v3_a;
  return v12_read;
}
RS_FN u32 f2_finish(u32& panic, const u32& acc, const Env& env) {
  return acc;
}
RS_FN u32 f3_empty(u32& panic, const Env& env) {
  return f2_finish(panic, u32(0ull), env);
}
