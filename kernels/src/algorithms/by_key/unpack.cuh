// Rebuilds keys of any type from the words that they were packed into for sorting. A thread takes one key.
#pragma once

#include "../../layers/platform.cuh"

namespace gpured {

// One integer of a key. Its piece is `(word >> shift & mask) + least`, and it is `piece >> within ^ flip`, cut to its size.
GPURED_SHARED struct KeyField {
  usize offset, bytes;
  usize word, shift;
  u64 mask, least;
  usize within;
  u64 flip;
};

GPURED_SHARED struct UnpackKeysPolicy {
  static constexpr int WORD_BYTES = 8;
};

GPURED_SHARED struct UnpackKeysArguments {
  usize count;
  const void* words;  // the first word of every key, then the second, and so on
  const KeyField* fields;
  usize field_count;
  usize key_bytes;
  usize is_padded;  // whether some of those belong to no field
  char* keys;
};

template <class Policy> struct UnpackKeys {
  using Arguments = UnpackKeysArguments;
  using Word = typename rs::Integers<Policy::WORD_BYTES>::Unsigned;

  static GPURED_INLINE void run(const Arguments& args) {
    const u64 index = u64(blockIdx.x) * THREADS + threadIdx.x;
    if (index >= args.count) return;
    for (u32 at = 0; args.is_padded && at < args.key_bytes; at++) args.keys[index * args.key_bytes + at] = 0;
    for (const KeyField* field = args.fields; field < args.fields + args.field_count; field++) {
      const u64 word = static_cast<const Word*>(args.words)[field->word * args.count + index];
      const u64 value = ((word >> field->shift & field->mask) + field->least) >> field->within ^ field->flip;
      char* to = args.keys + index * args.key_bytes + field->offset;
      if (field->bytes == 1) *reinterpret_cast<u8*>(to) = value;
      else if (field->bytes == 2) *reinterpret_cast<u16*>(to) = value;
      else if (field->bytes == 4) *reinterpret_cast<u32*>(to) = value;
      else *reinterpret_cast<u64*>(to) = value;
    }
  }
};

}  // namespace gpured
