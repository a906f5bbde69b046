// Bytes that others wrote: the authors' implementation, and the vector generator. The runner grades
// the two main readers on the vectors, so these tests are about everything else that reads them.
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "hurray/io/annotate.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/input.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;
using nlohmann::json;
using Clauses = std::set<std::string>;

struct Recorder final : Listener {
  void on_field(const Field& field) override { fields.push_back(field); }

  std::string names() const {
    std::string all;
    for (const Field& field : fields) all += cat(field.name, ":", field.size, " ");
    return all;
  }

  bool tiles(std::uint64_t size) const {
    std::uint64_t end = 0;
    for (const Field& field : fields) {
      if (field.offset != std::exchange(end, field.offset + field.size)) return false;
    }
    return end == size;
  }

  std::vector<Field> fields;
};

Clauses clauses_of(const std::vector<Error>& faults) {
  Clauses clauses;
  for (const Error& fault : faults) {
    EXPECT_TRUE(fault.offset()) << fault.to_string();
    clauses.emplace(fault.clause().id);
  }
  return clauses;
}

// A manifest's number as text that tells any two values apart.
std::string exact(const json& value) {
  if (value.is_number_float()) return decimal(value.get<double>());
  if (value.is_array()) return cat(exact(value[0]), ",", exact(value[1]));
  if (value == "nan") return decimal(double{NAN});
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string exact(const Number& value) {
  if (const auto* z = std::get_if<Complex>(&value)) {
    return cat(exact(Number(z->real)), ",", exact(Number(z->imag)));
  }
  if (const auto* x = std::get_if<double>(&value))
    return decimal(std::isnan(*x) ? double{NAN} : *x);
  return to_string(value);
}

// The fields that went in, under the last word of the name that a listener hears.
void collect(const std::string& key, const json& value, std::multiset<std::string>& fields) {
  static const std::set<std::string> kNotFields = {
      "name",   "element_type", "layout",  "scheme",        "hex",
      "values", "sequences",    "members", "tolerance_ulp", "extension_data"};
  if (kNotFields.contains(key)) return;
  if (value.is_object()) {
    for (const auto& item : value.items()) collect(item.key(), item.value(), fields);
  } else if (value.is_array()) {
    for (std::size_t i = 0; i < value.size(); ++i) collect(indexed(key, i), value[i], fields);
  } else {
    fields.insert(cat(key, "=", exact(value)));
  }
}

void expect_fields(const Descriptor& descriptor, const json& recorded) {
  Recorder heard;
  ASSERT_OK(decode_descriptor(*encode(descriptor), {}, &heard));
  std::multiset<std::string> fields;
  for (const Field& field : heard.fields) {
    std::string key = field.name.substr(field.name.rfind('.') + 1);
    if (key == "scale_type") key = "scale_type_tag";  // The specification's name for it.
    if (const auto* n = std::get_if<std::uint64_t>(&field.value)) fields.insert(cat(key, "=", *n));
    if (const auto* n = std::get_if<std::int64_t>(&field.value)) fields.insert(cat(key, "=", *n));
    if (const auto* x = std::get_if<double>(&field.value))
      fields.insert(cat(key, "=", decimal(*x)));
  }
  std::multiset<std::string> expected;
  collect("", recorded, expected);
  EXPECT_EQ(fields, expected);
}

void expect_values(std::span<const Number> values, const json& recorded, const json& tensor) {
  ASSERT_EQ(values.size(), recorded.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (exact(values[i]) == exact(recorded[i])) continue;
    ASSERT_TRUE(tensor.contains("tolerance_ulp")) << exact(values[i]) << " " << recorded[i];
    const auto type = tensor["type_tag"].get<ElementType>();
    const auto steps =
        static_cast<std::int64_t>(encode_element(type, values[i])->low -
                                  encode_element(type, recorded[i].get<double>())->low);
    EXPECT_LE(std::abs(steps), tensor["tolerance_ulp"].get<int>());
  }
}

void expect_sequences(const Tensor& tensor, const json& recorded) {
  SequenceLengths lengths;
  for (const json& sequence : recorded["sequences"]) lengths.push_back(sequence["tokens"]);
  const std::vector<Number> values = *read_values(tensor, {.sequence_lengths = lengths});
  const std::uint64_t per_token = tensor.descriptor.shape[1] * tensor.descriptor.shape[2];
  std::span<const Number> rest = values;
  for (const json& sequence : recorded["sequences"]) {
    expect_values(rest.first(sequence["values"].size()), sequence["values"], recorded);
    rest =
        rest.subspan(static_cast<std::size_t>(sequence["tokens"].get<std::size_t>() * per_token));
  }
  EXPECT_TRUE(rest.empty());
}

void expect_recorded(const std::vector<Tensor>& tensors, const json& recorded) {
  std::vector<const Tensor*> flat;
  for (const Tensor& tensor : tensors) std::ranges::copy(flatten(tensor), std::back_inserter(flat));
  ASSERT_EQ(flat.size(), recorded.size());
  for (std::size_t i = 0; i < flat.size(); ++i) {
    const Tensor& tensor = *flat[i];
    const json& entry = recorded[i];
    SCOPED_TRACE(entry["name"].get<std::string>());
    expect_fields(tensor.descriptor, entry);
    ASSERT_EQ(tensor.buffers.size(), entry["buffers"].size());
    for (std::size_t j = 0; j < tensor.buffers.size(); ++j) {
      EXPECT_EQ(bytes_of(tensor, j), from_hex(entry["buffers"][j]["hex"].get<std::string>()));
    }
    json members = json::array();
    for (const Tensor& member : tensor.members) {
      members.push_back(std::ranges::find(flat, &member) - flat.begin());
    }
    EXPECT_EQ(members, entry.value("members", json::array()));
    if (entry.contains("values")) expect_values(*read_values(tensor), entry["values"], entry);
    if (entry.contains("sequences")) expect_sequences(tensor, entry);
  }
}

template <typename T>
T recorded_item(const json& value) {
  if constexpr (std::is_same_v<T, Bytes>) {
    return from_hex(value.get<std::string>());
  } else if constexpr (std::is_same_v<T, double>) {
    return value.is_string() ? std::stod(value.get<std::string>()) : value.get<double>();
  } else if constexpr (std::is_integral_v<T>) {
    return (value.is_string() ? json::parse(value.get<std::string>()) : value).template get<T>();
  } else {
    return value.get<T>();
  }
}

template <typename T>
KvValue recorded_as(const json& value) {
  if (!value.is_array()) return KvValue(std::in_place_type<T>, recorded_item<T>(value));
  std::vector<T> items;
  for (const json& item : value) items.push_back(recorded_item<T>(item));
  return KvArray(items);
}

KvList recorded_kv(const json& recorded) {
  const std::map<std::string, KvValue (*)(const json&)> types = {
      {"string", recorded_as<std::string>},
      {"int64", recorded_as<std::int64_t>},
      {"uint64", recorded_as<std::uint64_t>},
      {"float64", recorded_as<double>},
      {"bool", recorded_as<bool>},
      {"bytes", recorded_as<Bytes>}};
  KvList kv;
  for (const json& entry : recorded) {
    const std::string type = entry[entry["type"] == "array" ? "element_type" : "type"];
    kv.push_back({entry["key"], types.at(type)(entry["value"])});
  }
  return kv;
}

TEST(Peer, StreamsHaveTheirRecordedContents) {
  SHARED_PATH_OR_SKIP(directory, "peer/released/");
  const json streams = json::parse(read_bytes(directory + "manifest.json"))["streams"];
  ASSERT_EQ(streams.size(), 9U);
  for (const json& stream : streams) {
    const std::string path = directory + stream["file"].get<std::string>();
    SCOPED_TRACE(path);
    expect_recorded(*StreamReader(*path_source(path)).read_all(), stream["tensors"]);
    EXPECT_EQ(clauses_of(stream_writer_faults(read_bytes(path))), Clauses{});
  }
}

TEST(Peer, FilesHaveTheirRecordedContentsAndTheKnownFaults) {
  SHARED_PATH_OR_SKIP(directory, "peer/released/");
  const json files = json::parse(read_bytes(directory + "manifest.json"))["files"];
  ASSERT_EQ(files.size(), 10U);
  for (const json& file : files) {
    const std::string path = directory + file["file"].get<std::string>();
    SCOPED_TRACE(path);
    const FileReader reader = *FileReader::open(path);
    const Sequence sequence = *read_sequentially(*path_source(path));
    expect_recorded(*read_whole(reader), file["tensors"]);
    EXPECT_EQ(contents(sequence.tensors), contents(*read_whole(reader)));
    EXPECT_EQ(reader.header().data_buffer_alignment, file["data_buffer_alignment"]);
    EXPECT_EQ((reader.header().flags & kSortedIndex) != 0, file["sorted_index"]);
    EXPECT_EQ(*reader.kv(), recorded_kv(file["kv"]));
    EXPECT_EQ(sequence.kv, recorded_kv(file["kv"]));
    for (std::size_t rank = 0; rank < file["tensors"].size(); ++rank) {
      const std::string name = file["tensors"][rank]["name"];
      EXPECT_EQ(reader.find(name), reader.write_order()[rank]);
      EXPECT_EQ(sequence.names.at(rank), name);
    }
    Clauses known;
    for (const json& ruling : file.value("rulings", json::array())) {
      known.insert(ruling == "file-kv-flag" ? "file.kv-flag" : "file.head-padding");
    }
    EXPECT_EQ(clauses_of(file_writer_faults(read_bytes(path))), known);
  }
}

TEST(Peer, TheSnapshotsFileHasItsRecordedContents) {
  SHARED_PATH_OR_SKIP(directory, "peer/snapshot/");
  const json file = json::parse(read_bytes(directory + "manifest.json"))["files"].at(0);
  const FileReader reader = *FileReader::open(directory + file["file"].get<std::string>());
  ASSERT_EQ(reader.entries().size(), file["tensors"].size());
  for (const json& entry : file["tensors"]) {
    const Tensor tensor = *reader.read(entry["name"].get<std::string>());
    EXPECT_EQ(name(tensor.descriptor.type), entry["element_type"].get<std::string>());
    EXPECT_EQ(json(std::vector(tensor.descriptor.shape.begin(), tensor.descriptor.shape.end())),
              entry["shape"]);
    EXPECT_EQ(tensor.buffers.at(0).size(), entry["data_bytes"]);
  }
  KvList kv;
  for (const json& entry : file["kv"]) {
    kv.push_back({entry["key"], entry["kind"] == "string"
                                    ? recorded_as<std::string>(entry["value_string"])
                                    : recorded_as<std::int64_t>(entry["value_int"])});
  }
  EXPECT_EQ(*reader.kv(), kv);
}

struct Vector {
  std::string id;
  Bytes bytes;
  std::string verdict;  // "ok", or the clause for which the reference rejects it.
  bool is_either;
};

std::vector<Vector> vectors_of(const std::string& part) {
  const std::string directory = source_path("vectors/data/");
  const json cases = json::parse(read_bytes(directory + part + ".json"))["cases"];
  std::vector<Vector> vectors;
  for (const json& one : cases) {
    if (one["operation"] != "read_" + part) continue;
    const json& input = one["input"]["bytes"];
    Bytes bytes = read_bytes(directory + input["file"].get<std::string>());
    bytes.erase(bytes.begin(), bytes.begin() + input.value("offset", 0));
    bytes.resize(input.value("length", bytes.size()));
    const bool either = one["grade"] == "either";
    const bool accepted = (either ? one["reference"]["status"] : one["grade"]) == "accept";
    vectors.push_back(
        {one["id"], bytes, accepted ? "ok" : one["clauses"][0].get<std::string>(), either});
  }
  EXPECT_GT(vectors.size(), 100U);
  return vectors;
}

TEST(Vectors, EveryWayToReadAStreamAgrees) {
  for (const Vector& vector : vectors_of("stream")) {
    SCOPED_TRACE(vector.id);
    const auto tensors = read_stream(Buffer::borrow(vector.bytes));
    EXPECT_EQ(cited(tensors), vector.verdict) << outcome(tensors);
    EXPECT_EQ(outcome(StreamReader(trickle(vector.bytes, 3)).read_all()), outcome(tensors));
    Recorder heard;
    EXPECT_EQ(outcome(annotate_stream(vector.bytes, heard)), outcome(tensors));
    EXPECT_TRUE(heard.tiles(vector.bytes.size())) << heard.names();
    const Clauses faults = clauses_of(stream_writer_faults(vector.bytes));
    if (!tensors) {
      EXPECT_TRUE(faults.contains(vector.verdict));
    } else if (!vector.is_either) {
      EXPECT_EQ(faults, Clauses{});
      EXPECT_EQ(heard.names().find("_unread"), std::string::npos);
    }
  }
}

TEST(Vectors, EveryWayToReadAFileAgrees) {
  const ScratchDirectory scratch;
  for (const Vector& vector : vectors_of("file")) {
    SCOPED_TRACE(vector.id);
    const auto tensors = read_whole(FileReader::open(Buffer::borrow(vector.bytes)));
    EXPECT_EQ(cited(tensors), vector.verdict) << outcome(tensors);
    write_bytes(scratch / "f", vector.bytes);
    const auto read = read_whole(FileReader::open(scratch / "f"));
    EXPECT_EQ(cited(read), vector.verdict);
    EXPECT_EQ(clauses_of(file_writer_faults(*open_input(scratch / "f"))),
              clauses_of(file_writer_faults(vector.bytes)));
    Recorder heard;
    EXPECT_EQ(outcome(annotate_file(vector.bytes, heard)), outcome(tensors));
    EXPECT_TRUE(heard.tiles(vector.bytes.size())) << heard.names();

    // Only the index tells that a tensor is not part of the file.
    const auto sequence = read_sequentially(memory_source(vector.bytes));
    if (vector.id == "file/index/tensor-unlisted") {
      EXPECT_EQ(cited(sequence), "index.count");
      continue;
    }
    // Parts that are out of the writer's order can be found only through the index.
    if (sequence || !vector.id.starts_with("file/arrangement/")) {
      EXPECT_EQ(sequence.ok(), tensors.ok()) << outcome(sequence);
    }
    if (!tensors || !read || !sequence) continue;
    EXPECT_TRUE(contents(*read) == contents(*tensors));
    EXPECT_TRUE(contents(sequence->tensors) == contents(*tensors));
    EXPECT_EQ(heard.names().find("_unread"), std::string::npos);
  }
}

TEST(Vectors, WriterFaultsAreFoundAlsoWhereReadersLetThemThrough) {
  std::map<std::string, std::string> tolerated = {
      {"file/header/minor-1", "file.written-version"},
      {"file/header/minor-255", "file.written-version"},
      {"file/index/minor-1-trailing", "file.written-version"},
      {"file/kv/minor-1", "file.written-version"},
      {"file/kv/minor-1-trailing", "file.written-version"},
      {"file/header/hint-0", "file.count-hint"},
      {"file/header/hint-3", "file.count-hint"},
      {"file/header/hint-4611686018427387904", "file.count-hint"},
      {"file/crc/absent", "file.crc-written"},
      {"file/crc/absent-with-kv", "file.crc-written"},
      {"file/tensor/undersized-buffer", "view.buffer-extent"},
      {"file/composite/padded-head", "file.head-padding"},
      {"file/placement/dirty-padding", "file.padding-zero"},
      {"file/placement/data-length-padded", "file.data-length"},
      {"file/padded/no-checksum", "file.crc-written"},
      {"file/padded/minor-1", "file.written-version"},
      {"file/padded/data-length-padded", "file.data-length"},
      {"file/index/tensor-unlisted", "index.count"},
      {"file/kv/without-flag", "file.kv-flag"},
      {"file/kv/flag-only", "file.kv-flag"}};
  for (const Vector& vector : vectors_of("file")) {
    const Clauses faults = clauses_of(file_writer_faults(vector.bytes));
    if (vector.verdict != "ok") {
      EXPECT_TRUE(faults.contains(vector.verdict)) << vector.id;
    } else if (vector.id.starts_with("file/arrangement/")) {
      EXPECT_EQ(faults.empty(), !vector.is_either) << vector.id;
    } else if (const auto expected = tolerated.extract(vector.id)) {
      EXPECT_EQ(faults, Clauses{expected.mapped()}) << vector.id;
    } else {
      EXPECT_EQ(faults, Clauses{}) << vector.id;
    }
  }
  EXPECT_TRUE(tolerated.empty());
}

TEST(Faults, AllOfAFilesAreListedInOrder) {
  Tensor bits = tensor_of(ElementType::Bool, {3}, {1, 0, 1});
  bits.buffers[0].writable_bytes()[0] |= 0x80;
  Bytes bytes = *encode_file(std::vector<NamedTensor>{{"a", floats({1})}, {"bits", bits}});
  bytes[12] |= kHasKvMetadata;
  bytes[28] = 3;
  bytes[4000] = 1;
  bytes[4101] = 1;
  std::string found;
  for (const Error& fault : file_writer_faults(bytes)) {
    found += cat(fault.clause().id, "@", *fault.offset(), " ");
  }
  EXPECT_EQ(found,
            "file.kv-flag@12 file.count-hint@28 file.padding-zero@4000 file.padding-zero@4101 "
            "packing.padding-bits@4104 ");

  const Bytes stream = *encode_stream(std::vector<Tensor>{floats({1}), bits});
  ASSERT_EQ(stream_writer_faults(stream).size(), 1U);
  EXPECT_EQ(stream_writer_faults(stream)[0].offset(), 57U);
}

TEST(Faults, PartsOutOfPlaceAreFound) {
  // With no checksum, so that the index can be edited. "a" has a page of zeros to give away.
  const std::vector<NamedTensor> saved = {{"a", *allocate_tensor(floats({2048}).descriptor)},
                                          {"b", floats({1})}};
  Bytes original = *encode_file(saved);
  original[12] = kSortedIndex;
  store_le<std::uint32_t>(&original[original.size() - 12], 0);
  const std::size_t first_entry = original.size() - 40 - 70 + 3;
  const auto shrunk = [&](std::uint64_t elements, std::uint64_t data_offset) {
    Bytes bytes = original;
    std::ranges::copy(*encode(floats({elements}).descriptor), &bytes[64]);
    store_le(&bytes[first_entry + 12], data_offset);
    store_le(&bytes[first_entry + 20], elements * 4);
    return clauses_of(file_writer_faults(bytes));
  };
  EXPECT_EQ(shrunk(2000, 4096), (Clauses{"file.crc-written"}));  // Padded to the page.
  EXPECT_EQ(shrunk(1000, 4096), (Clauses{"file.crc-written", "file.buffer-placement"}));
  EXPECT_EQ(shrunk(1024, 8192), (Clauses{"file.crc-written", "file.buffer-placement"}));
  original[20] = 72;
  EXPECT_EQ(shrunk(2048, 4096), (Clauses{"file.crc-written", "file.structure"}));
}

TEST(Annotate, NamesEveryPartOfAFile) {
  const KvList kv = {{"k", KvArray(std::vector<std::string>{"a\n"})}};
  const Bytes bytes = *encode_file(std::vector<NamedTensor>{{"w", floats({})}}, {.kv = kv});
  Recorder heard;
  ASSERT_OK(annotate_file(bytes, heard));
  const std::string names = heard.names();
  EXPECT_EQ(names.substr(0, names.find(" tensor[0].version_major")),
            "magic:8 container_version_major:1 container_version_minor:1 _reserved:2 file_flags:4 "
            "data_buffer_alignment:4 first_descriptor_offset:8 tensor_count_hint:8 "
            "_reserved_header:28 tensor[0].magic:4");
  EXPECT_EQ(
      names.substr(names.find("_padding")),
      "_padding:3987 tensor[0].data[0]:4 _padding:4 kv_count:4 kv[0].key_length:2 kv[0].key:1 "
      "kv[0].tag:1 kv[0].element_tag:1 kv[0].count:4 kv[0].value[0].length:4 kv[0].value[0]:2 "
      "_padding:5 index_entry_count:8 index[0].name_length:2 index[0].name:1 "
      "index[0].descriptor_offset:8 index[0].descriptor_length:4 index[0].data_offset:8 "
      "index[0].data_length:8 index[0].flags:4 index_offset:8 index_length:8 kv_offset:8 "
      "kv_length:4 index_crc32c:4 trailer._reserved:4 trailer_magic:4 ");
  const auto text_of = [&](const char* name) {
    return std::ranges::find(heard.fields, name, &Field::name)->text;
  };
  EXPECT_EQ(text_of("tensor[0].data[0]"), "\"w\"");
  EXPECT_EQ(text_of("kv[0].value[0]"), "\"a\\x0A\"");
}

TEST(Annotate, ReportsAnEmptyBufferWhereverItLies) {
  const std::vector<NamedTensor> saved = {{"a", floats({0})}, {"b", floats({0})}};
  Recorder heard;
  ASSERT_OK(annotate_file(*encode_file(saved), heard));
  for (const char* words :
       {"tensor[0].data[0]:0 tensor[1].magic", "tensor[1].data[0]:0 index_entry"}) {
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, words, heard.names());
  }
}

TEST(Annotate, ReportsWhatIsLeftOfADamagedInput) {
  const Bytes file = *encode_file(std::vector<NamedTensor>{{"a", floats({2})}, {"b", floats({9})}});
  const auto names = [](ByteSpan input, auto annotate, const char* clause) {
    Recorder heard;
    EXPECT_EQ(cited(annotate(input, heard, ReadOptions{})), clause);
    EXPECT_TRUE(heard.tiles(input.size()));
    return heard.names();
  };
  const ByteSpan whole = file;
  EXPECT_TRUE(names(whole.first(8200), annotate_file, "file.trailer-magic")
                  .ends_with(" _padding:4035 tensor[1].data[0]:8 "));
  EXPECT_TRUE(names(whole.first(8250), annotate_file, "file.trailer-magic")
                  .ends_with(" tensor[1].data[0]:36 _unread:22 "));
  Bytes damaged = file;
  damaged[64] = 'X';
  EXPECT_PRED_FORMAT2(::testing::IsSubstring,
                      "tensor[0].magic:4 _unread:49 _padding:3979 _unread:8 tensor[1].magic:4",
                      names(damaged, annotate_file, "header.magic"));
  const Bytes stream = *encode_stream(std::vector<Tensor>(2, floats({2})));
  EXPECT_TRUE(names(ByteSpan(stream).first(61 + 12), annotate_stream, "stream.truncated")
                  .ends_with(" tensor[1].descriptor_length:4 _unread:2 "));
}

TEST(Annotate, NeverTouchesData) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::vector<NamedTensor> saved = {{"a", patterned(4 * page)}, {"b", floats({1})}};
  for (const bool is_file : {false, true}) {
    const Bytes bytes = is_file ? *encode_file(saved) : *encode_stream(unnamed(saved));
    auto* copy = static_cast<std::uint8_t*>(
        mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::ranges::copy(bytes, copy);
    ASSERT_EQ(mprotect(copy + page, 3 * page, PROT_NONE), 0);
    Recorder heard;
    EXPECT_OK((is_file ? annotate_file : annotate_stream)({copy, bytes.size()}, heard, {}));
    const auto data = std::ranges::find(heard.fields, "tensor[0].data[0]", &Field::name);
    EXPECT_EQ(data->size, 4 * page);
    EXPECT_TRUE(data->bytes.empty());
    munmap(copy, bytes.size());
  }
}

}  // namespace
}  // namespace hurray
