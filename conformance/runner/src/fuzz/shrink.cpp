#include "fuzz/shrink.hpp"

#include <algorithm>
#include <functional>

namespace hurray::runner::fuzz {
namespace {

using Change = std::function<void(Descriptor&)>;

// The edits of a field such as "tensor[3].rank", once `count` items before it are gone.
std::vector<Edit> renumbered(std::vector<Edit> edits, std::size_t count) {
  for (Edit& edit : edits) {
    const std::size_t open = edit.field.find('[');
    if (open == std::string::npos) continue;
    const std::size_t position = std::stoul(edit.field.substr(open + 1));
    if (position < count) continue;
    edit.field.replace(open + 1, edit.field.find(']') - open - 1, cat(position - count));
  }
  return edits;
}

// Removes item `k`, if the dimensions have one each.
void drop(auto& items, std::size_t k) {
  if (items.empty()) return;
  std::rotate(items.begin() + k, items.begin() + k + 1, items.end());
  items.resize(items.size() - 1);
}

std::vector<Change> simpler_descriptors(const Descriptor& original) {
  std::vector<Change> changes = {
      [](Descriptor& d) { d.quantization.reset(); },
      [](Descriptor& d) { d.shard.reset(); },
      [](Descriptor& d) { d.statistics.reset(); },
      [](Descriptor& d) { d.layout = RowMajor{}; },
      [](Descriptor& d) { d.type = ElementType::UInt8; },
      [](Descriptor& d) { d.byte_offset = 0; },
      [](Descriptor& d) { d.buffers = {}; },
      [](Descriptor& d) {
        d.version_minor = kVersionMinor;
        d.trailing.clear();
      },
  };
  for (std::size_t k = 0; k < original.rank(); ++k) {
    const std::uint64_t extent = original.shape[k];
    for (const std::uint64_t smaller : {std::uint64_t{1}, extent / 2, extent - 1}) {
      if (extent > 1) changes.emplace_back([=](Descriptor& d) { d.shape[k] = smaller; });
    }
    changes.emplace_back([k](Descriptor& d) {
      drop(d.shape, k);
      if (auto* strided = std::get_if<Strided>(&d.layout)) drop(strided->strides, k);
    });
  }
  return changes;
}

class Simplifier {
 public:
  explicit Simplifier(Mutant mutant) : mutant_(std::move(mutant)) {}

  std::vector<Mutant> all() && {
    simplify_edits();
    simplify_container();
    const std::size_t parts = mutant_.specimen.parts().size();
    for (std::size_t i = 0; i < parts; ++i) simplify_part(i);
    return std::move(found_);
  }

 private:
  Mutant& copy() { return found_.emplace_back(mutant_); }

  // The edited field may lie before or after the items that the last copy lost.
  void also_renumbered(std::size_t count) {
    if (mutant_.edits.empty()) return;
    Mutant shifted = found_.back();
    shifted.edits = renumbered(mutant_.edits, count);
    found_.push_back(std::move(shifted));
  }

  void simplify_edits() {
    for (std::size_t i = 0; i < mutant_.edits.size(); ++i) {
      drop(copy().edits, i);
      const Edit& edit = mutant_.edits[i];
      if (edit.at > 0) copy().edits[i].at = 0;
      for (std::size_t byte = 0; byte < edit.width; ++byte) {
        copy().edits[i].value &= ~(std::uint64_t{0xFF} << 8 * byte);
      }
    }
  }

  void simplify_container() {
    const Specimen& specimen = mutant_.specimen;
    copy().specimen.kv.clear();
    copy().specimen.alignment = kMinFileAlignment;
    for (std::size_t i = 0; i < specimen.kv.size(); ++i) {
      drop(copy().specimen.kv, i);
      also_renumbered(1);
    }
    for (std::size_t i = 0; i < specimen.tensors.size(); ++i) {
      const std::vector<const Tensor*> parts = flatten(specimen.tensors[i].tensor);
      if (specimen.is_container()) {
        drop(copy().specimen.tensors, i);
        also_renumbered(parts.size());
      }
      for (std::size_t k = 1; k < parts.size(); ++k) {
        NamedTensor& named = copy().specimen.tensors[i];
        named = {named.name, *parts[k]};
        named.tensor.descriptor.member_role.reset();
        also_renumbered(k);
      }
    }
  }

  void simplify_part(std::size_t i) {
    const Tensor& part = *mutant_.specimen.parts()[i];
    const auto keep_if_it_fits = [&](Tensor& tensor) {
      if (!refit(tensor, mutant_.specimen.has_data())) found_.pop_back();
    };
    for (const Change& change : simpler_descriptors(part.descriptor)) {
      Tensor& tensor = *copy().specimen.parts()[i];
      change(tensor.descriptor);
      keep_if_it_fits(tensor);
    }
    if (part.buffers.empty()) return;
    // An empty buffer is refitted with zeros. The wrong element may lie in either half.
    const std::size_t half = part.buffers[0].size() / 32 * 16;
    for (const Buffer& data :
         {Buffer(), *part.buffers[0].slice(half, part.buffers[0].size() - half)}) {
      Tensor& tensor = *copy().specimen.parts()[i];
      tensor.buffers[0] = data;
      if (data.size() > 0 && tensor.descriptor.rank() > 0) {
        tensor.descriptor.shape[0] -= tensor.descriptor.shape[0] / 2;
      }
      keep_if_it_fits(tensor);
    }
  }

  Mutant mutant_;
  std::vector<Mutant> found_;
};

}  // namespace

std::vector<Mutant> simplifications(const Mutant& mutant) { return Simplifier(mutant).all(); }

}  // namespace hurray::runner::fuzz
