// One ring all-reduce of 100,000,000 bytes in SimGrid, as 2(n - 1) steps of n flows.
// Usage: ring RACKS. Prints the simulated seconds, and the real seconds that the run took.

#include <simgrid/s4u.hpp>

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace sg = simgrid::s4u;

constexpr int RACK_HOSTS = 16;
constexpr unsigned long BYTES = 100'000'000;

int main(int argc, char** argv) {
  sg::Engine engine(&argc, argv);
  // Plain max-min sharing.
  for (auto setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0"})
    sg::Engine::set_config(setting);

  const int racks = std::stoi(argv[1]), count = racks * RACK_HOSTS;
  auto* zone = sg::create_full_zone("cluster");
  auto cable = [&](const std::string& name) {
    return zone->create_split_duplex_link(name, 12.5e9)->set_latency(1e-6)->seal();
  };
  std::vector<sg::Host*> hosts;
  std::vector<sg::Link*> host_cables, uplinks;
  for (int rack = 0; rack < racks; rack++) uplinks.push_back(cable("rack" + std::to_string(rack)));
  for (int host = 0; host < count; host++) {
    hosts.push_back(zone->create_host("host" + std::to_string(host), 1e9)->seal());
    host_cables.push_back(cable("cable" + std::to_string(host)));
  }
  for (int from = 0; from < count; from++) {
    using Way = sg::LinkInRoute::Direction;
    const int to = (from + 1) % count;
    std::vector<sg::LinkInRoute> route{{host_cables[from], Way::UP}};
    if (from / RACK_HOSTS != to / RACK_HOSTS) {
      route.emplace_back(uplinks[from / RACK_HOSTS], Way::UP);
      route.emplace_back(uplinks[to / RACK_HOSTS], Way::DOWN);
    }
    route.emplace_back(host_cables[to], Way::DOWN);
    zone->add_route(hosts[from]->get_netpoint(), hosts[to]->get_netpoint(), nullptr, nullptr, route, false);
  }
  zone->seal();

  // One controller for all flows is the quicker way to drive SimGrid here.
  sg::Actor::create("ring", hosts[0], [&] {
    for (int step = 0; step < 2 * (count - 1); step++) {
      std::vector<sg::CommPtr> flows;
      for (int from = 0; from < count; from++)
        flows.push_back(sg::Comm::sendto_async(hosts[from], hosts[(from + 1) % count], BYTES / count));
      sg::Comm::wait_all(flows);
    }
  });
  const auto start = std::chrono::steady_clock::now();
  engine.run();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::printf("%.9f %.6f\n", sg::Engine::get_clock(), took.count());
}
