// The network transport and shared memory. hurray.net keeps two threads from using one client.
#include "binding.hpp"
#include "hurray/device/network.hpp"
#include "hurray/io/shared_memory.hpp"
#include "records.hpp"

#ifdef HURRAY_HAS_NET
#include "hurray/net/sockets.hpp"
#endif

namespace hurray::python {
namespace {

template <typename Work>
auto transport_work(Work work) {
  return unwrap(without_gil(work), Doing::Network);
}

void bind_shared_memory(py::module_& module) {
  using std::chrono::milliseconds;
  py::class_<SegmentLoan>(module, "SegmentLoan", py::module_local())
      .def("wait", [](const SegmentLoan& self, std::int64_t timeout) {
        transport_work([&] { return self.wait(milliseconds(timeout)); });
      });
  module.def("share_segment", [](int socket, const py::dict& items, std::int64_t timeout) {
    std::vector<NamedTensor> tensors;
    for (const auto& [key, tensor] : items) {
      tensors.push_back({key.cast<std::string>(), tensor_in(tensor)});
    }
    return transport_work([&]() -> Result<SegmentLoan> {
      HURRAY_ASSIGN(const SharedSegment segment, SharedSegment::create(tensors));
      return segment.send(socket, milliseconds(timeout));
    });
  });
  module.def("receive_segment", [](int socket, std::int64_t timeout) {
    return transport_work([&] { return receive_segment(socket, milliseconds(timeout)); });
  });
}

#ifdef HURRAY_HAS_NET

void assign_given(const py::dict& limits, const char* key, auto& target) {
  if (limits.contains(key)) assign(target, limits[key]);
}

void assign_limits(const py::dict& limits, std::int64_t timeout, net::Options& options) {
  options.timeout = std::chrono::milliseconds(timeout);
  assign_given(limits, "max_message_size", options.max_message_size);
  assign_given(limits, "memory_limit", options.memory_limit);
  assign_given(limits, "work_limit", options.work_limit);
  assign_given(limits, "rdma_threshold", options.rdma.threshold);
  if (limits.contains("rdma"))
    options.rdma.transport = net::RdmaTransport{limits["rdma"].cast<std::uint8_t>()};
}

py::object reason_of(const Status& status) {
  return status ? py::object(py::none()) : py::str(printable(status.error().message()));
}

void bind_net_client(py::module_& module) {
  module.def("rdma_problem", [](std::uint8_t transport) {
    return reason_of(net::check_rdma(net::RdmaTransport{transport}));
  });
  py::class_<net::Client>(module, "NetClient", py::module_local())
      .def_static("connect",
                  [](const std::string& address, std::int64_t timeout, const py::dict& limits) {
                    net::ClientOptions options;
                    assign_limits(limits, timeout, options);
                    return transport_work([&] { return net::Client::connect(address, options); });
                  })
      .def("get",
           [](net::Client& self, const std::string& key, const py::list& layouts,
              py::handle min_alignment, bool transcode, bool parallel, std::uint8_t device) {
             const std::uint32_t flags =
                 (transcode ? net::kAllowTranscode : 0U) | (parallel ? net::kParallelOk : 0U);
             net::TensorRequest request{.key = key, .device = Device{device}, .flags = flags};
             assign(request.min_alignment, min_alignment);
             for (const py::handle layout : layouts) {
               request.layouts.push_back({from_python<LayoutTag>(layout, "layout")});
             }
             return transport_work([&] { return self.get(request); });
           })
      .def("put",
           [](net::Client& self, const std::string& key, const Tensor& tensor) {
             transport_work([&] { return self.put(key, tensor); });
           })
      .def("rdma_report",
           [](const net::Client& self) {
             const net::RdmaReport report = self.rdma_report();
             return py::make_tuple(report.bytes, reason_of(report.fallback));
           })
      .def("ping", [](net::Client& self) { transport_work([&] { return self.ping(); }); });
}

void bind_net_server(py::module_& module) {
  py::class_<net::Store>(module, "NetStore", py::module_local())
      .def(py::init([](py::handle limit) {
        return limit.is_none() ? net::Store() : net::Store(from_python<std::uint64_t>(limit));
      }))
      .def("add",
           [](net::Store& self, const std::string& key, const Tensor& tensor) {
             transport_work([&] { return self.add(key, tensor); });
           })
      .def("add_file",
           [](net::Store& self, const std::string& path) {
             unwrap(without_gil([&] { return self.add_file(path); }), Doing::File);
           })
      .def("find",
           [](const net::Store& self, const std::string& key) {
             return transport_work([&] { return self.find(key); });
           })
      .def("remove", &net::Store::remove)
      .def("keys", [](const net::Store& self) {
        py::list keys;
        for (const std::string& key : self.keys()) keys.append(key);
        return keys;
      });

  py::class_<net::Server>(module, "NetServer", py::module_local())
      .def_static(
          "listen",
          [](const net::Store& store, const std::string& address, bool allow_put,
             std::int64_t timeout, const py::dict& limits, const py::list& device_tags) {
            net::ServerOptions options;
            const auto kinds = from_python<std::vector<Device>>(device_tags);
            options.devices = unwrap(device::network_devices(kinds), Doing::Device);
            options.allow_put = allow_put;
            assign_limits(limits, timeout, options);
            assign_given(limits, "transcode_limit", options.transcode_limit);
            assign_given(limits, "max_connections", options.max_connections);
            return transport_work([&] { return net::Server::listen(store, address, options); });
          })
      .def("address", &net::Server::address)
      // Its threads may need the GIL, to release an array.
      .def("stop", [](net::Server& self) {
        without_gil([&] {
          self.stop();
          return true;
        });
      });
}

#endif

}  // namespace

void bind_net(py::module_& module) {
  bind_shared_memory(module);
#ifdef HURRAY_HAS_NET
  bind_net_client(module);
  bind_net_server(module);
#endif
}

}  // namespace hurray::python
