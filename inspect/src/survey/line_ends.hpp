// Files that were taken for text, by an editor, a transfer in ASCII mode or Git's autocrlf.
#pragma once

#include <optional>
#include <span>

#include "hurray/tensor/buffer.hpp"
#include "survey/diagnosis.hpp"

namespace hurray::inspect {

/// If each LF of `file` has been given a CR before it, says so.
std::optional<Diagnosis> diagnose_added_crs(ByteSpan file, const FileHeader& header);

/// If `shifts` are the traces of each CRLF having become an LF, says so.
std::optional<Diagnosis> diagnose_removed_crs(ByteSpan file, std::span<const Shift> shifts);

/// If that could explain one shift alone, which other damage explains as well, asks about it.
std::optional<Diagnosis> suspect_removed_crs(ByteSpan file, const Shift& shift);

/// Whether there is no CR at all, as after a conversion that also makes a lone CR an LF.
bool lacks_crs(ByteSpan file);

/// A copy of `file` with an LF for each CRLF.
Result<Buffer> without_added_crs(ByteSpan file);

}  // namespace hurray::inspect
