// A file's key-value metadata, for people and as JSON.
#pragma once

#include <string>

#include "hurray/io/kv.hpp"

namespace hurray::inspect {

/// "uint64", or for an array of three, "string[3]".
std::string type_text(const KvValue& value);

/// The value on one line. Long strings, bytes and arrays are cut, and say so.
std::string value_text(const KvValue& value);

/// The whole entry: key, type, for an array element_type, and value.
std::string entry_json(const KvEntry& entry);

}  // namespace hurray::inspect
