// The one file that sees SimGrid. It has no SimGrid actors: the caller's own context starts flows
// and steps the engine. SimGrid has one engine per process, so the state here is global too.
#include "sim/timing/simgrid.h"

#include <simgrid/kernel/resource/Model.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u.hpp>
#include <simgrid/version.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

namespace s4u = simgrid::s4u;
namespace routing = simgrid::kernel::routing;
using simgrid::kernel::resource::Action;
using simgrid::kernel::resource::Model;
using simgrid::kernel::resource::NetworkAction;

// SimGrid takes over these signals when its engine is made. This gives them back.
class SignalKeeper {
  public:
    SignalKeeper() {
        sigaltstack(nullptr, &stack);
        for (size_t i = 0; i < signals.size(); i++)
            sigaction(signals[i], nullptr, &actions[i]);
    }
    SignalKeeper(const SignalKeeper &) = delete;
    SignalKeeper &operator=(const SignalKeeper &) = delete;
    ~SignalKeeper() {
        sigaltstack(&stack, nullptr);
        for (size_t i = 0; i < signals.size(); i++)
            sigaction(signals[i], &actions[i], nullptr);
    }

  private:
    static constexpr std::array<int, 3> signals{SIGINT, SIGSEGV, SIGBUS};
    std::array<struct sigaction, signals.size()> actions{};
    stack_t stack{};
};

constexpr double LARGEST_FLOW = 1e19;   // fits 64 bits
constexpr double CLOSE_TIMES_S = 1e-12; // safely above the precision at which SimGrid merges ends

// A zone in which the route between any two hosts is whatever it was last told.
class ToldZone : public routing::NetZoneImpl {
  public:
    explicit ToldZone(const std::string &name) : NetZoneImpl(name) {}
    void tell(const std::vector<s4u::Link *> &links, const uint32_t *numbers, size_t count) {
        route.clear();
        for (size_t i = 0; i < count; i++)
            route.push_back(links[numbers[i]]->get_impl());
    }

  protected:
    void get_local_route(const routing::NetPoint * /*from*/, const routing::NetPoint * /*to*/,
                         routing::Route *into, double * /*latency*/) override {
        into->link_list_ = route;
    }

  private:
    decltype(routing::Route::link_list_) route;
};

// What lasts as long as the process.
struct World {
    s4u::Engine *engine;
    ToldZone *root;
    ToldZone *annex; // never sealed, so that links can be added once the engine has run
    s4u::Host *source, *target;
    std::vector<s4u::Link *> links;
    Model *network;
    std::vector<Action *> ended; // in the current step
    s4u::CommPtr starter, brake;
    std::set<s4u::Activity *> vetoed;
};

struct Simulation {
    FlowListener listener;
    double began_at_s;
    uint32_t link_count;
    std::unordered_map<Action *, uint64_t> tags; // of the flows under way
    std::vector<uint64_t> untold;                // of those that have ended
    bool are_shares_current; // no flow has started or ended since SimGrid's last step
    double skipped_to_s;     // the last deadline that needed no step
};

World *world;
Simulation *state;

// What SimGrid's releases do differently.

void start_unless_vetoed(s4u::Comm &comm) {
#if SIMGRID_VERSION < 33300
    comm.vetoable_start();
#else
    comm.start();
#endif
}

#if SIMGRID_VERSION_MAJOR < 4
// The first zone is the root.
void attach_to_engine(ToldZone * /*zone*/) {}

s4u::Host *make_host(ToldZone *zone, const std::string &name) {
    return zone->get_iface()->create_host(name, 1.0);
}

s4u::Link *make_link(ToldZone *zone, const std::string &name, double bandwidth) {
    return zone->get_iface()->create_link(name, bandwidth);
}
#else
void attach_to_engine(ToldZone *zone) {
    zone->set_parent(world->engine->get_netzone_root()->get_impl());
}

s4u::Host *make_host(ToldZone *zone, const std::string &name) {
    return zone->get_iface()->add_host(name, 1.0);
}

s4u::Link *make_link(ToldZone *zone, const std::string &name, double bandwidth) {
    return zone->get_iface()->add_link(name, bandwidth);
}
#endif

s4u::Engine *make_engine() {
    // The defaults model TCP, and merge events that are less than a nanosecond apart.
    std::vector<std::string> words{"crosstalk",
                                   "--log=root.thresh:critical",
                                   "--cfg=network/model:CM02",
                                   "--cfg=network/crosstraffic:0",
                                   "--cfg=network/TCP-gamma:0",
                                   "--cfg=surf/precision:1e-13"};
    std::vector<char *> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string &word) { return word.data(); });
    int count = static_cast<int>(words.size());
    const SignalKeeper keeper;
    return s4u::Engine::get_instance(&count, arguments.data());
}

// run_until() passes over the ends of flows, but it returns after each event while any activity
// is vetoed. A transfer that never gets its hosts keeps it so. SimGrid never lets go of that
// transfer, so one serves all simulations.
void make_engine_single_step() {
    world->engine->track_vetoed_activities(&world->vetoed);
    world->brake = s4u::Comm::sendto_init();
    start_unless_vetoed(*world->brake);
}

// SimGrid's headers only declare these two classes. Each begins with its base.
Model *as_model(simgrid::kernel::resource::NetworkModel *model) {
    return reinterpret_cast<Model *>(model);
}

Action *as_action(NetworkAction &action) {
    return reinterpret_cast<Action *>(&action);
}

void note_end(NetworkAction &changed, Action::State /*previous*/) {
    if (as_action(changed)->get_state() == Action::State::FINISHED)
        world->ended.push_back(as_action(changed));
}

void make_world() {
    world = new World{};
    world->engine = make_engine();
    world->root = new ToldZone("root");
    attach_to_engine(world->root);
    world->source = make_host(world->root, "source");
    world->target = make_host(world->root, "target");
    world->annex = new ToldZone("annex");
    world->annex->set_network_model(world->root->get_network_model());
    world->engine->seal_platform();
    world->network = as_model(world->root->get_network_model().get());
    s4u::Link::on_communication_state_change_cb(note_end);
    world->starter = s4u::Comm::sendto_init();
    make_engine_single_step();
}

// SimGrid adds `date - clock` to its clock. The sum is exact if the clock at most doubles; else
// a long simulation could step over the end of a flow by more than the precision, and lose it.
void step_towards(double deadline_s) {
    if (deadline_s > 2 * s4u::Engine::get_clock() && state->skipped_to_s > s4u::Engine::get_clock())
        world->engine->run_until(state->skipped_to_s);
    world->engine->run_until(std::min(deadline_s, std::max(2 * s4u::Engine::get_clock(), 1.0)));
    state->are_shares_current = world->ended.empty();
    // An action keeps its share of the links until it is released.
    for (Action *action : world->ended) {
        state->untold.push_back(state->tags.extract(action).mapped());
        action->unref();
    }
    world->ended.clear();
}

bool begin(FlowListener listener) {
    if (state)
        return false;
    if (!world)
        make_world();
    state = new Simulation{};
    state->listener = listener;
    state->began_at_s = s4u::Engine::get_clock();
    return true;
}

// SimGrid cannot remove a link, so those of earlier simulations are used again.
uint32_t add_link(double bandwidth, bool is_fat_pipe) {
    if (state->link_count == world->links.size())
        world->links.push_back(
            make_link(world->annex, "link" + std::to_string(state->link_count), bandwidth));
    s4u::Link *link = world->links[state->link_count];
    link->set_bandwidth(bandwidth);
    link->set_sharing_policy(is_fat_pipe ? s4u::Link::SharingPolicy::FATPIPE
                                         : s4u::Link::SharingPolicy::SHARED);
    link->seal();
    return state->link_count++;
}

// SimGrid keeps every Comm that has no actor in one list, and searches all of it whenever one ends.
// So a single Comm starts all flows and never ends. Each start leaves an action in the network
// model, which is cut loose from the Comm and is ours to release.
Action *start_action(uint64_t bytes) {
    s4u::Comm &starter = *world->starter;
    starter.set_state(s4u::Activity::State::INITED);
    starter.set_payload_size(bytes);
    if (starter.is_assigned())
        starter.start();
    else // which starts it too
        starter.set_source(world->source)->set_destination(world->target);
    Action *action = &world->network->get_started_action_set()->back();
    action->set_activity(nullptr);
    return action;
}

void start_flow(const uint32_t *links, size_t count, double bytes, uint64_t tag, double now_s) {
    const double start_s = std::max(state->began_at_s + now_s, state->skipped_to_s);
    while (s4u::Engine::get_clock() < start_s)
        step_towards(start_s);
    world->root->tell(world->links, links, count);
    const auto size = static_cast<uint64_t>(std::clamp(bytes + 0.5, 1.0, LARGEST_FLOW));
    state->tags.emplace(start_action(size), tag);
    state->are_shares_current = false;
}

// Most deadlines come before any flow's end. SimGrid's clock can then stay behind, since its lazy
// model only looks at the clock when a flow starts or ends.
bool can_skip_to(double deadline_s) {
    const auto &ends = world->network->get_action_heap();
    return state->are_shares_current && state->untold.empty() && !ends.empty() &&
           deadline_s <= 2 * s4u::Engine::get_clock() &&
           deadline_s * (1 + CLOSE_TIMES_S) + CLOSE_TIMES_S < ends.top_date();
}

void advance(double deadline_s) {
    deadline_s += state->began_at_s;
    if (can_skip_to(deadline_s)) {
        state->skipped_to_s = std::max(state->skipped_to_s, deadline_s);
        return;
    }
    while (!state->tags.empty() && state->untold.empty() && s4u::Engine::get_clock() < deadline_s)
        step_towards(deadline_s);
    for (const uint64_t tag : state->untold)
        state->listener.sent(state->listener.context, tag,
                             s4u::Engine::get_clock() - state->began_at_s);
    state->untold.clear();
}

void close_simulation() {
    for (const auto &[action, tag] : state->tags)
        action->unref();
    delete state;
    state = nullptr;
}

} // namespace

extern "C" __attribute__((visibility("default")))
const SimgridModule crosstalk_simgrid = {begin, add_link, start_flow, advance, close_simulation};
