#include "model/hash.hpp"

#include <bit>
#include <boost/endian/conversion.hpp>

namespace inorder {
namespace {

struct Sip {
  std::uint64_t a, b, c, d;

  void round() {
    a += b;
    c += d;
    b = std::rotl(b, 13) ^ a;
    d = std::rotl(d, 16) ^ c;
    a = std::rotl(a, 32) + d;
    c += b;
    b = std::rotl(b, 17) ^ c;
    d = std::rotl(d, 21) ^ a;
    c = std::rotl(c, 32);
  }

  void absorb(std::uint64_t word) {
    d ^= word;
    round();
    round();
    a ^= word;
  }

  std::uint64_t squeeze() {
    for (int turn = 0; turn < 4; ++turn) round();
    return a ^ b ^ c ^ d;
  }
};

}  // namespace

Digest hash(Digest key, std::string_view bytes) {
  Sip sip{key.low ^ 0x736f6d6570736575, key.high ^ 0x646f72616e646f6d ^ 0xee,
          key.low ^ 0x6c7967656e657261, key.high ^ 0x7465646279746573};
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  std::size_t at = 0;
  for (; at + 8 <= bytes.size(); at += 8) sip.absorb(boost::endian::load_little_u64(data + at));
  std::uint64_t rest = std::uint64_t{bytes.size()} << 56;
  for (int shift = 0; at < bytes.size(); shift += 8) rest |= std::uint64_t{data[at++]} << shift;
  sip.absorb(rest);

  sip.c ^= 0xee;
  const std::uint64_t low = sip.squeeze();
  sip.b ^= 0xdd;
  return {low, sip.squeeze()};
}

}  // namespace inorder
