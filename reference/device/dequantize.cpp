#include <algorithm>
#include <cmath>

#include "device/memory.hpp"
#include "device/plan.hpp"
#include "hurray/core/number.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/device/tensors.hpp"

namespace hurray::device {
namespace {

Result<DequantizePlan> checked_plan(const Tensor& tensor, ElementType type) {
  HURRAY_TRY(validate(tensor, Depth::View, {.mode = Mode::Permissive}));
  return plan_dequantize(tensor.descriptor, type);
}

// A kernel says only that it met a reserved scale. The scheme's own rule says which.
Status check_mxfp_scales(const Stream& stream, const Tensor& tensor, const Mxfp& scheme) {
  const Buffer& scales = tensor.buffers[scheme.scale_buffer_index];
  HURRAY_ASSIGN(const Buffer on_host, Buffer::allocate_uninitialized(scales.size()));
  HURRAY_TRY(stream.copy(scales, on_host));
  HURRAY_ASSIGN(const std::uint64_t count, parameter_count(tensor.descriptor, scheme));
  for (std::size_t entry = 0; entry < count; ++entry) {
    const Number scale = decode_element(ElementType::Float8E8M0, {on_host.bytes()[entry]});
    HURRAY_TRY(Mxfp::check(tensor.descriptor.type, {static_cast<float>(to_double(scale))}, entry));
  }
  return {};
}

Status launch_jobs(const Stream& stream, const Tensor& tensor, const DequantizePlan& plan,
                   const Buffer& target, void* fault) {
  Places places;
  for (std::size_t i = 0; i < std::size(plan.inputs); ++i) {
    if (const auto& input = plan.inputs[i]) {
      places[i] = place_of(tensor.buffers[input->buffer], input->offset);
    }
  }
  places[kernel::kValues] = place_of(target);
  places[kernel::kFault] = {fault};
  std::vector<Buffer> used = tensor.buffers;
  used.push_back(target);
  for (const kernel::Job& job : plan.jobs) {
    HURRAY_TRY(Access::backend(stream).launch(stream.native(), job, places));
    HURRAY_TRY(hold_all(stream, used));
  }
  return {};
}

Result<Tensor> run_plan(const Stream& stream, const Tensor& tensor, const DequantizePlan& plan,
                        const Buffer& target, Mode mode) {
  HURRAY_TRY(require_resident(Access::backend(stream), target, "the target"));
  HURRAY_EXPECT(memory_of(target)->block->is_writable, InvalidArgument, "the target", "writable",
                "read-only");
  HURRAY_ASSIGN(const Tensor result, assemble(plan.result, {target}));
  HURRAY_TRY(acquire(stream, tensor));

  const auto* mxfp = std::get_if<Mxfp>(tensor.descriptor.scheme());
  if (mxfp == nullptr || mode == Mode::Permissive) {
    HURRAY_TRY(launch_jobs(stream, tensor, plan, target, nullptr));
  } else {
    Staging staging(Access::backend(stream));
    HURRAY_ASSIGN(const MutableByteSpan fault, staging.take());
    store_le<std::uint32_t>(fault.data(), 0);
    const Status launched = launch_jobs(stream, tensor, plan, target, fault.data());
    HURRAY_TRY(stream.synchronize());
    HURRAY_TRY(launched);
    if (load_le<std::uint32_t>(fault.data()) != 0) {
      HURRAY_TRY(check_mxfp_scales(stream, tensor, *mxfp));
    }
  }
  return with_payload(result, nullptr, Access::handle(stream));
}

}  // namespace

Result<Tensor> dequantize(const Stream& stream, const Tensor& tensor, ElementType type, Mode mode) {
  HURRAY_ASSIGN(const DequantizePlan plan, checked_plan(tensor, type));
  HURRAY_ASSIGN(const Buffer target, stream.context().allocate(plan.result.buffers[0].byte_size));
  return run_plan(stream, tensor, plan, target, mode);
}

Result<Tensor> dequantize_into(const Stream& stream, const Tensor& tensor, ElementType type,
                               const Buffer& target, Mode mode) {
  HURRAY_ASSIGN(const DequantizePlan plan, checked_plan(tensor, type));
  return run_plan(stream, tensor, plan, target, mode);
}

}  // namespace hurray::device
