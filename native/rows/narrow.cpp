// The tile for narrow levels under AVX2, whose one instruction for bytes gives sums of 16 bits.
//
// Widening each sum would take a second multiplication, and so lose all that bytes gain. A run of
// words is therefore summed in 16 bits. That may wrap round on the way, but it ends at the true dot
// product, which the lengths of the rows keep within range.
#include <array>

#include "rows/words.hpp"
#include "tally.hpp"

#if defined(__AVX2__) && !defined(__AVX512VNNI__)
namespace kinlearn {
namespace {

constexpr Index kHeight = 6, kBand = kStripPadding<Word>, kWidth = kLanes<Word>;

using Shorts = Vec<std::uint16_t>;
using Bytes = Vec<std::uint8_t>;

// Unsigned bytes times signed ones, summed in pairs.
Shorts pair_products(Words stored, Words levels) {
  return Shorts(_mm256_maddubs_epi16(__m256i(stored), __m256i(levels)));
}

class NarrowRows final : public Rows<Word> {
 public:
  explicit NarrowRows(Matrix<const Word> words) : words_(words) {}

  Index size() const override { return words_.rows; }

  Workload workload() const override {
    const Index fit = kPanelBytes / sizeof(Word) / words_.columns;
    return {kDenseStripRows, round_up(std::clamp<Index>(fit, 1, 256), kBand), 1.1 * words_.columns};
  }

  bool comparable(const Rows<Word>& other) const override {
    const auto* twin = dynamic_cast<const NarrowRows*>(&other);
    return twin && twin->words_.columns == words_.columns;
  }

  std::unique_ptr<Panel<Word>> pack(Indices ids) const override {
    return std::make_unique<Packed>(words_, ids);
  }

 private:
  // A band of columns holds signed levels, word by word. Before each run come the sums to start
  // from, which cancel the offset in the streamed rows.
  class Packed final : public Panel<Word> {
   public:
    Packed(Matrix<const Word> words, Indices ids)
        : width_(words.columns),
          depth_(width_ + divide_up(width_, kNarrowRun)),
          columns_(ids.size()),
          stride_(strip_stride<Word>(ids.size())),
          packed_(stride_ * depth_) {
      const Bytes offsets = Bytes{} + NarrowDot::offset;
      for (Index c = 0; c < stride_; c += kWidth) {
        Word* to = &packed_[c / kBand * kBand * depth_ + c % kBand];
        for (Index first = 0; first < width_; first += kNarrowRun, to += kBand) {
          Word* const start = to;
          Shorts excess{};
          for (Index k = first; k < std::min(first + kNarrowRun, width_); ++k) {
            Words stored{};
            for (Index i = 0; i < kWidth; ++i) {
              stored[i] = words[ids[std::min(c + i, std::ssize(ids) - 1)]][k];
            }
            const Words levels = Words(Bytes(stored) - offsets);
            excess += pair_products(Words(offsets), levels);
            store(to += kBand, levels);
          }
          store(start, Words(-excess));
        }
      }
    }

    ~Packed() override { tally.add(Arithmetic::int8, n_compared_ * columns_); }

    void compare(const Rows<Word>& other, Indices ids, Word* strip) override {
      n_compared_ += ids.size();
      const Matrix<const Word> words = static_cast<const NarrowRows&>(other).words_;
      for (Index top = 0; top < std::ssize(ids); top += kHeight) {
        const Index count = std::min(kHeight, std::ssize(ids) - top);
        std::array<const Word*, kHeight> rows;
        for (Index r = 0; r < kHeight; ++r) rows[r] = words[ids[top + std::min(r, count - 1)]];
        for (Index c = 0; c < stride_; c += kBand) {
          Words dots[kHeight][2] = {};
          const Word* packed = &packed_[c * depth_];
          for (Index first = 0; first < width_; first += kNarrowRun) {
            packed = add_run(rows, first, std::min(first + kNarrowRun, width_), packed, dots);
          }
          for (Index r = 0; r < count; ++r) {
            std::memcpy(strip + (top + r) * stride_ + c, dots[r], sizeof dots[r]);
          }
        }
      }
    }

   private:
    // Returns where the next run is packed.
    [[gnu::noinline]] static const Word* add_run(const std::array<const Word*, kHeight>& rows,
                                                 Index first, Index last, const Word* packed,
                                                 Words (&dots)[kHeight][2]) {
      Shorts totals[kHeight][2];
#pragma GCC unroll 6
      for (auto& pair : totals)
        pair[0] = Shorts(load(packed)), pair[1] = Shorts(load(packed + kWidth));
#pragma GCC unroll 1
      for (Index k = first; k < last; ++k) {
        packed += kBand;
        const Words left = load(packed), right = load(packed + kWidth);
#pragma GCC unroll 6
        for (Index r = 0; r < kHeight; ++r) {
          const Words stored = broadcast(rows[r][k]);
          totals[r][0] += pair_products(stored, left);
          totals[r][1] += pair_products(stored, right);
        }
      }
#pragma GCC unroll 12
      for (Index i = 0; i < 2 * kHeight; ++i) {
        Words& dot = dots[i / 2][i % 2];
        dot = ShortDot{}.add(dot, Words(totals[i / 2][i % 2]), Words(Shorts{} + 1));
      }
      return packed + kBand;
    }

    const Index width_, depth_, columns_, stride_;
    Index n_compared_ = 0;
    const Buffer<Word> packed_;
  };

  const Matrix<const Word> words_;
};

}  // namespace

template <>
RowsPointer<Word> word_rows<NarrowDot>(Matrix<const Word> words) {
  return std::make_unique<NarrowRows>(words);
}

}  // namespace kinlearn
#endif
