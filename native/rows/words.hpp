// Rows of small integers, several to a 32-bit word. Their dot products are exact, and a processor
// may multiply two or four times as many of them as of floats.
#pragma once

#include <vector>

#include "rows/integers.hpp"
#include "rows/measures.hpp"

namespace kinlearn {

using Word = std::int32_t;
using Words = Vec<Word>;

// The dot product of signed 16-bit integers.
struct ShortDot : measures::Summed {
  using Integer = std::int16_t;
  static constexpr Word bias = 0;

  Words add(Words total, Words a, Words b) const {
#if defined(__AVX512VNNI__)
    return Words(_mm512_dpwssd_epi32(__m512i(total), __m512i(a), __m512i(b)));
#elif defined(__AVX2__)
    return total + Words(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#elif defined(__x86_64__)
    return total + Words(_mm_madd_epi16(__m128i(a), __m128i(b)));
#else
    return total + (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
#endif
  }
};

// Σ a (b - bias), for integers from 0 to 255. On x86, the instruction for bytes wants one side
// signed.
#if defined(__AVX512VNNI__)
struct ByteDot : measures::Summed {
  using Integer = std::uint8_t;
  static constexpr Word bias = 128;

  Words add(Words total, Words a, Words b) const {
    return Words(_mm512_dpbusd_epi32(__m512i(total), __m512i(a), __m512i(b ^ Word(0x80808080))));
  }
};
#elif defined(__ARM_FEATURE_DOTPROD)
struct ByteDot : measures::Summed {
  using Integer = std::uint8_t;
  static constexpr Word bias = 0;

  Words add(Words total, Words a, Words b) const {
    return Words(vdotq_u32(uint32x4_t(total), uint8x16_t(a), uint8x16_t(b)));
  }
};
#else
struct ByteDot : ShortDot {};
#endif

// Σ min(a, b), for the same integers: the dot product of the lesser ones with ones.
struct ByteOverlap : ByteDot {
  Words add(Words total, Words a, Words b) const {
    const Vec<Integer> least = min(Vec<Integer>(a), Vec<Integer>(b));
    return ByteDot::add(total, Words(least), Words(Vec<Integer>{} + Integer(bias + 1)));
  }
};

// The dense tile, on words.
template <class Dot>
RowsPointer<Word> word_rows(Matrix<const Word> words);

// The dot product of narrow levels, each stored with `offset` added. Only AVX2 gains from them.
#if defined(__AVX2__) && !defined(__AVX512VNNI__)
struct NarrowDot {
  using Integer = std::uint8_t;
  static constexpr Integer offset = kNarrowReach;
};

template <>
RowsPointer<Word> word_rows<NarrowDot>(Matrix<const Word> words);
#else
struct NarrowDot : ShortDot {
  static constexpr Integer offset = 0;
};

template <>
inline RowsPointer<Word> word_rows<NarrowDot>(Matrix<const Word> words) {
  return word_rows<ShortDot>(words);
}
#endif

// Rows whose value is `decode(dot, streamed[r], packed[c])`. Their maker fills them in.
template <class T, class Dot, class Term, class Decode>
class WordRows final : public Rows<T> {
  using Integer = typename Dot::Integer;

 public:
  WordRows(Index size, Index columns, Decode decode)
      : streamed(size),
        packed(size),
        width_(divide_up(columns * sizeof(Integer), sizeof(Word))),
        words_(size * width_),
        dots_(word_rows<Dot>({words_.data(), size, width_})),
        decode_(decode) {}

  // Rows may be filled on several threads.
  void fill(Index row, std::span<const double> whole_numbers) {
    typedef Integer Aliased __attribute__((may_alias));
    words_[(row + 1) * width_ - 1] = 0;
    Aliased* const to = reinterpret_cast<Aliased*>(&words_[row * width_]);
    for (Index k = 0; k < std::ssize(whole_numbers); ++k)
      to[k] = static_cast<Word>(whole_numbers[k]);
  }

  Index size() const override { return dots_->size(); }
  Workload workload() const override { return dots_->workload(); }

  bool comparable(const Rows<T>& other) const override {
    const auto* twin = dynamic_cast<const WordRows*>(&other);
    return twin && twin->width_ == width_;
  }

  std::unique_ptr<Panel<T>> pack(Indices ids) const override {
    return std::make_unique<Packed>(*this, ids);
  }

  std::vector<Term> streamed, packed;

 private:
  class Packed final : public Panel<T> {
   public:
    Packed(const WordRows& rows, Indices ids)
        : panel_(rows.dots_->pack(ids)),
          terms_(strip_stride<T>(ids.size())),
          stride_(strip_stride<Word>(ids.size())),
          dots_(kDenseStripRows * stride_) {
      std::ranges::transform(ids, terms_.begin(), [&](Index id) { return rows.packed[id]; });
    }

    void compare(const Rows<T>& other, Indices ids, T* strip) override {
      const auto& rows = static_cast<const WordRows&>(other);
      const Decode decode = rows.decode_;
      for (const Index id : ids) __builtin_prefetch(&rows.streamed[id]);
      for (Index r = 0; r < std::ssize(ids); ++r, strip += terms_.size()) {
        if (r % kDenseStripRows == 0) {
          rows.fetch(slice(ids, std::min(r + kDenseStripRows, std::ssize(ids)), kDenseStripRows));
          panel_->compare(*rows.dots_, slice(ids, r, kDenseStripRows), dots_.data());
        }
        const Word* const dots = &dots_[r % kDenseStripRows * stride_];
        const Term own = rows.streamed[ids[r]];
        decode_row(decode, own, dots, terms_.data(), std::ssize(terms_), strip);
      }
    }

   private:
    // Its shape lets a compiler use whole vectors, with no test for overlap or for a remainder.
    static void decode_row(Decode decode, Term own, const Word* __restrict dots,
                           const Term* __restrict terms, Index count, T* __restrict out) {
      for (Index first = 0; first < count; first += kStripPadding<T>) {
#pragma GCC unroll 1
        for (Index i = 0; i < kStripPadding<T>; ++i) {
          out[first + i] = decode(dots[first + i], own, terms[first + i]);
        }
      }
    }

    const std::unique_ptr<Panel<Word>> panel_;
    std::vector<Term> terms_;
    const Index stride_;
    const Buffer<Word> dots_;
  };

  // Starts to fetch rows, which may lie anywhere. The processor follows a long one by itself.
  void fetch(Indices ids) const {
    constexpr Index line = kStripPadding<Word>;
    for (const Index id : ids) {
      for (Index k = 0; k < std::min(width_, 16 * line); k += line) {
        __builtin_prefetch(&words_[id * width_ + k]);
      }
    }
  }

  const Index width_;
  const Buffer<Word> words_;
  const RowsPointer<Word> dots_;
  const Decode decode_;
};

}  // namespace kinlearn
