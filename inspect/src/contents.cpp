#include "contents.hpp"

#include <algorithm>
#include <utility>

#include "describe.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/stream.hpp"
#include "read_in_place.hpp"

namespace hurray::inspect {
namespace {

// `member_name` is called for each member below `tensor` in pre-order, with its head's name and its
// position there.
Item make_item(std::string name, const Tensor& tensor,
               FunctionRef<std::string(const std::string&, std::size_t)> member_name) {
  Item item{std::move(name), tensor};
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    item.members.push_back(make_item(member_name(item.name, i), tensor.members[i], member_name));
  }
  return item;
}

const Item* find_within(const Item& item, const std::string& name) {
  if (item.name == name) return &item;
  for (const Item& member : item.members) {
    if (const Item* found = find_within(member, name)) return found;
  }
  return nullptr;
}

class DescriptorContents final : public Contents {
 public:
  explicit DescriptorContents(Descriptor descriptor) : item_(Item{"0", {std::move(descriptor)}}) {
    // An empty tensor is whole without a byte of data.
    const BufferTable& handles = item_->tensor.descriptor.buffers;
    const auto* head = std::get_if<Composite>(&item_->tensor.descriptor.layout);
    item_->has_data = (head == nullptr || head->member_count == 0) &&
                      std::all_of(handles.begin(), handles.end(),
                                  [](const BufferHandle& handle) { return handle.byte_size == 0; });
    if (item_->has_data) item_->tensor.buffers.resize(handles.size());
  }

  Result<std::optional<Item>> next() override { return std::exchange(item_, std::nullopt); }

 private:
  std::optional<Item> item_;
};

class StreamContents final : public Contents {
 public:
  explicit StreamContents(StreamReader reader) : reader_(std::move(reader)) {}

  Result<std::optional<Item>> next() override {
    HURRAY_ASSIGN(const std::optional<Tensor> tensor, reader_.next());
    if (!tensor) return std::nullopt;
    return make_item(cat(count_++), *tensor,
                     [](const std::string& head, std::size_t i) { return cat(head, ".", i); });
  }

 private:
  StreamReader reader_;
  std::uint64_t count_ = 0;
};

class FileContents final : public Contents {
 public:
  explicit FileContents(FileReader reader) : reader_(std::move(reader)) {}

  Result<std::optional<Item>> next() override {
    if (done_ >= reader_.write_order().size()) return std::nullopt;
    HURRAY_ASSIGN(Item item, read(reader_.write_order()[done_]));
    done_ += flatten(item.tensor).size();
    return item;
  }

  Result<Item> find(const std::string& name) override {
    if (const std::optional<std::size_t> position = reader_.find(name)) return read(*position);
    return Error(ErrorKind::NotFound,
                 cat("no tensor is named ", in_quotes(name), "; --list shows the names"));
  }

  Result<KvList> metadata() const override { return reader_.kv(); }

 private:
  Result<Item> read(std::size_t position) const {
    HURRAY_ASSIGN(const NamedTensor named, reader_.read_named(position));
    std::size_t used = 0;
    return make_item(named.name, named.tensor, [&](const std::string& /*head*/, std::size_t /*i*/) {
      return named.member_names.at(used++);
    });
  }

  FileReader reader_;
  std::size_t done_ = 0;
};

}  // namespace

Result<std::unique_ptr<Contents>> Contents::open(const Input& input, Mode mode) {
  const ReadOptions options = read_in_place(mode);
  if (input.kind == Kind::Stream) {
    return std::make_unique<StreamContents>(StreamReader(input.data, options));
  }
  if (input.kind == Kind::File) {
    HURRAY_ASSIGN(FileReader reader, FileReader::open(input.data, options));
    return std::make_unique<FileContents>(std::move(reader));
  }
  HURRAY_ASSIGN(Descriptor descriptor, decode_descriptor(input.bytes(), options.descriptor));
  return std::make_unique<DescriptorContents>(std::move(descriptor));
}

Result<Item> Contents::find(const std::string& name) {
  for (std::uint64_t count = 0;; ++count) {
    HURRAY_ASSIGN(const std::optional<Item> item, next());
    if (!item) {
      return Error(ErrorKind::NotFound,
                   cat("no tensor is named ", in_quotes(name), "; the input has ",
                       counted(count, "item"), ", named by position from 0"));
    }
    if (const Item* found = find_within(*item, name)) return *found;
  }
}

Status Contents::for_each(FunctionRef<Status(const Item&)> visit) {
  while (true) {
    HURRAY_ASSIGN(const std::optional<Item> item, next());
    if (!item) return {};
    HURRAY_TRY(visit(*item));
  }
}

}  // namespace hurray::inspect
