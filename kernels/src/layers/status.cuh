// The record of a failure found on the device. `driver/status.rs` reads it.
namespace gpured {

enum class Failure : u64 { Panic = 1, EmptyGroup = 2, UnsignedOffset = 3, SignedOffset = 4 };

struct Status {
  u64 code;  // 0, or a Failure in the top byte and a number below it: one store tells a whole failure
  u64 details[3];
};

GPURED_INLINE u64 failure_code(Failure failure, u64 number) { return u64(failure) << 56 | number; }

}  // namespace gpured
