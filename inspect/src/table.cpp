// The default command: every byte, with the field that it belongs to.
#include "commands.hpp"
#include "json.hpp"

namespace hurray::inspect {
namespace {

class TablePrinter final : public Listener {
 public:
  void on_field(const Field& field) override { print(table_row(field)); }
};

class JsonPrinter final : public Listener {
 public:
  void on_field(const Field& field) override {
    const auto number = []<typename T>(const T& value) -> std::string {
      if constexpr (std::is_arithmetic_v<T>) {
        return json::number(value);
      } else {
        return "null";
      }
    };
    const bool summarised = field.bytes.size() != field.size;
    rows_.add(json::object({{"offset", json::number(field.offset)},
                            {"size", json::number(field.size)},
                            {"name", json::string(field.name)},
                            {"bytes", summarised ? "null" : json::bytes(field.bytes)},
                            {"value", std::visit(number, field.value)},
                            {"text", json::string(field.text)}}));
  }

  void close() const { rows_.close(); }

 private:
  json::Array rows_{json::Array::Style::ItemPerLine};
};

Status print_rows(const Input& input, Listener& printer) {
  return explained(input, annotate(input.bytes(), input.kind, Mode::Permissive, printer));
}

}  // namespace

Exit show_table(const Input& input, const Options& options) {
  Status status;
  if (options.json) {
    print(cat(R"({"kind": )", json::string(name(input.kind)), R"(, "size": )", input.bytes().size(),
              R"(, "fields": )"));
    JsonPrinter printer;
    status = print_rows(input, printer);
    printer.close();
    print(cat(R"(, "error": )", json::error(status), "}\n"));
  } else {
    print(table_header());
    TablePrinter printer;
    status = print_rows(input, printer);
    if (!status) print(table_error(error_text(status.error())));
  }
  if (!status) print_failure(input, status.error());
  return status ? Exit::Yes : Exit::No;
}

}  // namespace hurray::inspect
