// Parts of a tensor that stays in its file.
#pragma once

#include <memory>
#include <string_view>

#include "hurray/io/file_reader.hpp"
#include "hurray/tensor/convert.hpp"

namespace hurray {

/// A tensor of a file, from which read_box() takes only what a box needs: its elements, and their
/// scales and zero points. It outlives its reader, is cheap to copy, and may be read from many
/// threads.
class FileView {
 public:
  /// Reads the descriptor, and the page tables of a paged tensor. A sparse tensor or a composite is
  /// read whole now, unless the file is mapped. `options` are as for View::open().
  static Result<FileView> open(const FileReader& file, std::string_view name,
                               const ViewOptions& options = {});

  /// As the file has it.
  const Descriptor& descriptor() const;

  /// The whole tensor's.
  const Shape& shape() const { return descriptor().shape; }

 private:
  friend Status read_box(MutableByteSpan out, const FileView& view, const Box& box,
                         ElementType type, const ViewOptions& options);

  struct State;
  explicit FileView(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

/// As read_box() of a View. From a file that is not mapped, it reads the bytes that it needs and
/// short gaps between them, and holds the box's stored form while it works.
Status read_box(MutableByteSpan out, const FileView& view, const Box& box,
                ElementType type = ElementType::Float32, const ViewOptions& options = {});

}  // namespace hurray
