#include "fuzz/mutator.hpp"

#include <algorithm>
#include <array>
#include <random>

#include "hurray/tensor/relayout.hpp"

namespace hurray::runner::fuzz {
namespace {

constexpr std::size_t kLargestSeed = 48 << 10;
constexpr std::size_t kMostSeedParts = 8;

// The standard fixes the engine's output, and not that of its distributions. Draw at most once in
// a call's arguments or an operator's operands, whose order it does not fix either.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t number) : engine_(std::mt19937_64(seed)() + number) {}

  std::uint64_t any() { return engine_(); }
  std::uint64_t below(std::uint64_t limit) { return any() % limit; }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  auto& pick(auto& items) { return *std::next(items.begin(), std::ptrdiff_t(below(items.size()))); }

 private:
  std::mt19937_64 engine_;
};

// A neighbour of `old`, a small number, or one at the edge of some range.
std::uint64_t new_value(Dice& dice, std::uint64_t old, std::size_t width) {
  const std::uint64_t bit = std::uint64_t{1} << dice.below(8 * width);
  const std::uint64_t top = std::uint64_t{1} << (8 * width - 1);
  const std::array choices = {old + 1,
                              old - 1,
                              old * 2,
                              old / 2,
                              old + 8,
                              old - 8,
                              old ^ bit,
                              old ^ bit,
                              0 - old,
                              dice.below(4),
                              dice.below(16),
                              dice.below(96),
                              bit,
                              bit - 1,
                              top,
                              top - 1,
                              old | top,
                              0 - dice.below(17),
                              std::uint64_t{0},
                              ~std::uint64_t{0},
                              dice.any()};
  return dice.pick(choices) & (top | (top - 1));
}

Edit new_edit(Dice& dice, const Input& input, const std::vector<inspect::Row>& rows) {
  const inspect::Row* row = &dice.pick(rows);
  // A list's descriptors must stay valid, so most of its edits go to the data.
  for (int tries = 0; input.is_list() && tries < 6 && !row->bytes.empty(); ++tries) {
    row = &dice.pick(rows);
  }
  Edit edit{row->name};
  edit.occurrence = static_cast<std::size_t>(
      std::ranges::count(rows.data(), row, row->name, &inspect::Row::name));
  if (row->size == 0 || (!input.is_list() && dice.one_in(25))) {
    edit.at = dice.below(std::max<std::uint64_t>(row->size, 1));
    return edit;
  }
  // Data holds indices, scales and elements, each of its own width.
  const bool is_number = !std::holds_alternative<std::monostate>(row->value);
  edit.width = is_number ? row->size : row->bytes.empty() ? std::size_t{1} << dice.below(4) : 1;
  if (row->size % edit.width != 0) edit.width = 1;
  edit.at = dice.below(row->size / edit.width) * edit.width;
  std::uint64_t old = 0;
  for (std::size_t i = edit.width; i-- > 0;)
    old = old << 8 | input.bytes[row->offset + edit.at + i];
  do {
    edit.value = new_value(dice, old, edit.width);
  } while (edit.value == old);
  return edit;
}

Status change_field(Dice& dice, Descriptor& descriptor) {
  HURRAY_ASSIGN(Bytes bytes, encode(descriptor));
  const Input input{"decode", std::move(bytes)};
  const std::vector<inspect::Row> rows = input.rows();
  const Input changed = edited(input, rows, {new_edit(dice, input, rows)}).value();
  HURRAY_ASSIGN(descriptor, decode_descriptor(changed.bytes));
  return {};
}

Status change_layout(Tensor& tensor, const Layout& layout, bool has_data) {
  if (!has_data) {
    tensor.descriptor.layout = layout;
    return {};
  }
  // Whatever the seed was, it will be a small tensor that is read.
  constexpr std::uint64_t kMemoryLimit = 16 * kMostBufferBytes;
  HURRAY_ASSIGN(tensor, relayout(tensor, layout, {.memory_limit = kMemoryLimit}));
  return {};
}

Status scramble(Dice& dice, Tensor& tensor) {
  if (tensor.buffers.empty()) return {};
  Bytes noise(tensor.buffers[0].size());
  for (std::uint8_t& byte : noise) byte = static_cast<std::uint8_t>(dice.any());
  HURRAY_ASSIGN(tensor.buffers[0], Buffer::copy_of(noise));
  return {};
}

Status change_tensor(Dice& dice, Tensor& tensor, const Descriptor& donor, bool has_data) {
  Descriptor& d = tensor.descriptor;
  switch (dice.below(9)) {
    case 0: d.type = dice.pick(kElementTypes).type; break;
    case 1:
    case 2:
      if (d.rank() > 0) {
        std::uint64_t& extent = dice.pick(d.shape);
        extent = dice.one_in(2) ? dice.below(10) : extent * dice.below(5);
      }
      break;
    case 3: HURRAY_TRY(change_layout(tensor, donor.layout, has_data)); break;
    case 4:
      d.quantization = donor.quantization;
      if (donor.quantization) d.type = donor.type;
      break;
    case 5:
      d.shard = donor.shard;
      d.statistics = donor.statistics;
      break;
    case 6:
      if (has_data) {
        HURRAY_TRY(scramble(dice, tensor));
        break;
      }
      [[fallthrough]];
    default: HURRAY_TRY(change_field(dice, d));
  }
  return refit(tensor, has_data);
}

// Adds or removes a tensor or a KV entry, or changes how the container is laid out or fed.
void change_container(Dice& dice, Specimen& specimen, const Specimen& donor) {
  if (specimen.operation == "read_stream" && dice.one_in(3)) {
    specimen.chunks = cat(1 + dice.below(20));
    specimen.chunks += cat(" ", 1 + dice.below(200));
  } else if (specimen.is_file() && dice.one_in(3)) {
    specimen.sorted_index = dice.one_in(2);
    specimen.alignment = kMinFileAlignment << dice.below(2);
    if (!donor.kv.empty()) specimen.kv.push_back(dice.pick(donor.kv));
  } else if (!specimen.tensors.empty() && dice.one_in(3)) {
    specimen.tensors.erase(specimen.tensors.begin() +
                           std::ptrdiff_t(dice.below(specimen.tensors.size())));
  } else if (donor.has_data() && !donor.tensors.empty()) {
    specimen.tensors.push_back({cat("t", dice.below(100)), dice.pick(donor.tensors).tensor});
  }
}

Status change(Dice& dice, Specimen& specimen, const Specimen& donor) {
  const std::vector<Tensor*> parts = specimen.parts();
  if (specimen.is_container() && (parts.empty() || dice.one_in(2))) {
    change_container(dice, specimen, donor);
    return {};
  }
  if (donor.tensors.empty()) return {};
  const Descriptor& given = dice.pick(donor.tensors).tensor.descriptor;
  Tensor& tensor = *dice.pick(parts);
  return change_tensor(dice, tensor, given, specimen.has_data());
}

}  // namespace

Mutator::Mutator(const Selection& cases) {
  for (const Case* c : cases) {
    // A paged tensor's elements depend on token counts, which the mutations do not keep true.
    if (c->grade != Grade::Accept || find_value(c->input, "sequence_lengths") != nullptr) continue;
    const std::optional<Input> input = input_of(*c);
    if (!input || input->bytes.size() > kLargestSeed) continue;
    Result<Specimen> specimen = Specimen::read(*input);
    if (!specimen || specimen->parts().size() > kMostSeedParts || !specimen->write()) continue;
    by_operation_[c->operation].push_back(seeds_.size());
    seeds_.push_back({c->id, std::move(*specimen)});
  }
}

Mutant Mutator::mutant(std::uint64_t seed, std::uint64_t number) const {
  Dice dice(seed, number);
  // By turns among all the seeds, which are mostly descriptors, and among the operations.
  Mutant mutant =
      dice.one_in(2) ? dice.pick(seeds_) : seeds_[dice.pick(dice.pick(by_operation_).second)];

  Input input = *mutant.specimen.write();
  const std::size_t edits = dice.one_in(3) ? 0 : dice.one_in(8) ? 2 + dice.below(2) : 1;
  std::uint64_t changes = edits == 0 ? 1 + dice.below(3) : dice.below(3);
  for (int tries = 0; changes > 0 && tries < 8; ++tries) {
    Specimen changed = mutant.specimen;
    const Specimen& donor = dice.pick(seeds_).specimen;
    if (!change(dice, changed, donor)) continue;
    Result<Input> written = changed.write();
    if (!written || (written->bytes == input.bytes && written->chunks == input.chunks)) continue;
    mutant.specimen = std::move(changed);
    input = std::move(*written);
    --changes;
  }

  if (edits == 0 || input.bytes.empty()) return mutant;
  const std::vector<inspect::Row> rows = input.rows();
  while (mutant.edits.size() < edits) mutant.edits.push_back(new_edit(dice, input, rows));
  if (input.is_trusted()) {
    const std::optional<Input> damaged = edited(input, rows, mutant.edits);
    if (!damaged || !Specimen::read(*damaged)) mutant.edits.clear();
  }
  return mutant;
}

}  // namespace hurray::runner::fuzz
