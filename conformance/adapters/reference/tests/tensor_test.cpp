#include <algorithm>
#include <set>

#include "hurray/tensor/view.hpp"
#include "vectors.hpp"

namespace hurray::conformance {
namespace {

void for_each_tensor(FunctionRef<void(const Tensor&, const ViewOptions&)> visit) {
  for_each_request({"elements", "values"}, [&](const Request& request) {
    const Result<std::vector<Tensor>> tensors = request.tensors();
    if (tensors && !tensors->empty()) visit(tensors->front(), request.view_options());
  });
}

// Over buffers that nothing but a view of the result will keep alive.
Tensor deep_copy(Tensor tensor) {
  for (Buffer& buffer : tensor.buffers) buffer = *Buffer::copy_of(buffer.bytes());
  for (Tensor& member : tensor.members) member = deep_copy(member);
  return tensor;
}

// A correction stores nothing that a complete base lacks.
bool must_be_complete(const Tensor& tensor) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  if (head == nullptr) return addressing(tensor.descriptor.layout) != Addressing::Sparse;
  return head->rule == CompositionRule::Overlay
             ? must_be_complete(tensor.members.at(0))
             : std::ranges::all_of(tensor.members, must_be_complete);
}

bool is_group(const Tensor& tensor) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  return head != nullptr && !head->is_spatial();
}

bool has_paged_part(const Tensor& tensor) {
  return std::holds_alternative<BlockPaged>(tensor.descriptor.layout) ||
         std::ranges::any_of(tensor.members, has_paged_part);
}

void expect_each_stored_once(const View& view) {
  std::set<std::uint64_t> seen;
  ASSERT_OK(view.for_each_stored([&](const Index& index, ElementRef /*element*/) {
    EXPECT_TRUE(seen.insert(row_major_position(view.shape(), index)).second);
    return Status{};
  }));
  EXPECT_TRUE(!view.is_complete() || seen.size() == *element_count(view.shape()));
}

TEST(Tensors, AViewGivesByIndexWhatIsReadInBulk) {
  for_each_tensor([](const Tensor& tensor, const ViewOptions& options) {
    if (is_group(tensor) || !validate(tensor, Depth::Full, {.mode = options.mode})) return;
    const Result<std::vector<ElementBits>> elements = read_elements(tensor, options);
    if (!elements) return;
    const Result<std::vector<Number>> values = read_values(tensor, options);
    const Result<View> view = View::open(deep_copy(tensor), options);
    ASSERT_OK(view);
    EXPECT_TRUE(view->is_complete() || !must_be_complete(tensor));
    expect_each_stored_once(*view);
    std::size_t next = 0;
    EXPECT_OK(for_each_index(view->shape(), [&](const Index& index) -> Status {
      HURRAY_ASSIGN(const ElementBits bits, view->bits(index));
      EXPECT_TRUE(bits == elements->at(next)) << next;
      if (values) {
        HURRAY_ASSIGN(const Number value, view->value(index));
        EXPECT_EQ(to_string(value), to_string(values->at(next)));
      }
      ++next;
      return {};
    }));
    EXPECT_EQ(next, elements->size());
  });
}

TEST(Tensors, TheFullDepthFindsWhatReadingWould) {
  for_each_tensor([](const Tensor& tensor, const ViewOptions& options) {
    if (!validate(tensor, Depth::Full, {.mode = options.mode})) return;
    const std::string clause = test::cited(read_values(tensor, options));
    EXPECT_NE(clause, "overlay.add-overflow");
    // Without token counts, only some of a paged tensor's slots can be scanned.
    EXPECT_TRUE(clause != "value.e8m0-reserved" || has_paged_part(tensor));
  });
}

// Whether reading every value must come upon the fault that the Full depth found.
bool shows_when_read(const Descriptor& descriptor, const Error& fault) {
  if (fault.kind() == ErrorKind::InvalidIndexData) return true;
  const bool has_e8m0 = descriptor.type == ElementType::Float8E8M0 ||
                        (descriptor.scheme() && std::holds_alternative<Mxfp>(*descriptor.scheme()));
  return has_e8m0 && fault.kind() != ErrorKind::DescriptorLengthMismatch &&
         addressing(descriptor.layout) == Addressing::Dense && !is_empty(descriptor.shape);
}

TEST(Tensors, ReadingIsSafeWithoutValidatingFirst) {
  for_each_tensor([](const Tensor& tensor, ViewOptions options) {
    const Status valid = validate(tensor, Depth::Full, {.mode = options.mode});
    if (valid) return;
    options.memory_limit = 1 << 20;
    const bool is_read = read_values(tensor, options).ok();
    if (is_read || View::open(tensor, options)) {
      EXPECT_OK(validate(tensor, Depth::View, {.mode = Mode::Permissive}));
    }
    EXPECT_FALSE(is_read && shows_when_read(tensor.descriptor, valid.error()));
  });
}

TEST(Tensors, TheLastElementHasTheLastScale) {
  for_each_tensor([](const Tensor& tensor, const ViewOptions& options) {
    const Descriptor& descriptor = tensor.descriptor;
    if (!descriptor.scheme() || is_empty(descriptor.shape) || !View::open(tensor, options)) return;
    Index last = descriptor.shape;
    for (std::uint64_t& coordinate : last) --coordinate;
    const Grouping groups = descriptor.grouping();
    EXPECT_EQ(groups.entry(descriptor.shape, last) + 1,
              *groups.count(descriptor.shape).size("count"));
  });
}

// Takes a tensor from the front of `flat`, and as many of its members as there are.
Tensor take_with_members(std::span<const Tensor>& flat) {
  Tensor tensor = flat.front();
  flat = flat.subspan(1);
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  while (head != nullptr && tensor.members.size() < head->member_count && !flat.empty()) {
    tensor.members.push_back(take_with_members(flat));
  }
  return tensor;
}

TEST(Tensors, ValidationAndTheAssemblerAgreeOnAComposite) {
  for_each_request({"elements", "values"}, [](const Request& request) {
    const Result<std::vector<Tensor>> listed = request.listed_tensors();
    if (!listed || request.is_careless()) return;
    bool is_valid = true;
    for (std::span<const Tensor> flat = *listed; is_valid && !flat.empty();) {
      is_valid = validate(take_with_members(flat), Depth::Parse, {.mode = request.mode()}).ok();
    }
    EXPECT_EQ(request.tensors().ok(), is_valid);
  });
}

}  // namespace
}  // namespace hurray::conformance
