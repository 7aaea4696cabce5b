// A stock iceoryx client that does what its input says. The commands are listed in
// rmwshm/internal/interop/doc.go, whose twin obeys the same ones through our library.
//
//   puppet RUNTIME-NAME
#include <algorithm>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "iceoryx_hoofs/log/logmanager.hpp"
#include "iceoryx_posh/gateway/gateway_base.hpp"
#include "iceoryx_posh/internal/capro/capro_message.hpp"
#include "iceoryx_posh/popo/listener.hpp"
#include "iceoryx_posh/popo/untyped_client.hpp"
#include "iceoryx_posh/popo/untyped_publisher.hpp"
#include "iceoryx_posh/popo/untyped_server.hpp"
#include "iceoryx_posh/popo/untyped_subscriber.hpp"
#include "iceoryx_posh/popo/wait_set.hpp"
#include "iceoryx_posh/roudi/introspection_types.hpp"
#include "iceoryx_posh/runtime/node.hpp"
#include "iceoryx_posh/runtime/posh_runtime.hpp"
#include "iceoryx_posh/runtime/service_discovery.hpp"

using namespace iox;
using std::string;
using std::to_string;
using Chunk = mepoo::ChunkHeader;

struct Args : std::map<string, string> {
    string text(const string& key) const { return count(key) ? at(key) : ""; }
    uint64_t number(const string& key, uint64_t otherwise = 0) const { return count(key) ? std::stoull(at(key)) : otherwise; }
};

static capro::IdString_t name(const string& text) { return {cxx::TruncateToCapacity, text}; }

static std::vector<string> parts(const string& topic) {
    std::vector<string> found;
    std::istringstream in(topic);
    for (string part; std::getline(in, part, '/');) found.push_back(part);
    found.resize(3);
    return found;
}

static capro::ServiceDescription service(const Args& args) {
    auto p = parts(args.text("topic"));
    return {name(p[0]), name(p[1]), name(p[2]), {0, 0, 0, 0}, capro::Interfaces(args.number("interface"))};
}

static string topic(const capro::ServiceDescription& s) {
    return string(s.getServiceIDString()) + "/" + string(s.getInstanceIDString()) + "/" + string(s.getEventIDString());
}

template <class Words> static string list(const Words& words) {
    string joined;
    for (const string& word : words) joined += (joined.empty() ? "" : " ") + word;
    return joined.empty() ? "none" : joined;
}

static void say(const string& line) {
    static std::mutex output;
    std::lock_guard<std::mutex> lock(output);
    std::cout << line + "\n" << std::flush;
}

static void fill(void* memory, uint32_t size, uint64_t value) {
    for (uint32_t at = 0; at < size; at += 8, value += 0x9E3779B97F4A7C15) {
        std::memcpy(static_cast<char*>(memory) + at, &value, std::min(size - at, 8U));
    }
}

static string digest(const void* memory, uint32_t size) {
    uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
    for (uint32_t i = 0; i < size; i++) hash = (hash ^ static_cast<const uint8_t*>(memory)[i]) * 0x100000001B3;
    return to_string(size) + ":" + to_string(hash);
}

static uint64_t valueOf(const void* payload) {
    uint64_t value = 0;
    std::memcpy(&value, payload, std::min(Chunk::fromUserPayload(payload)->userPayloadSize(), 8U));
    return value;
}

static bool intact(const void* payload) {
    std::vector<char> expected(Chunk::fromUserPayload(payload)->userPayloadSize());
    fill(expected.data(), expected.size(), valueOf(payload));
    return std::equal(expected.begin(), expected.end(), static_cast<const char*>(payload));
}

static string refusal(popo::AllocationError error) {
    switch (error) {
    case popo::AllocationError::RUNNING_OUT_OF_CHUNKS: return "pool-empty";
    case popo::AllocationError::TOO_MANY_CHUNKS_ALLOCATED_IN_PARALLEL: return "too-many-loans";
    default: return popo::asStringLiteral(error);
    }
}

static string yesNo(bool answer) { return answer ? "yes" : "no"; }

static popo::QueueFullPolicy whenFull(const Args& args) {
    return args.count("blocking") ? popo::QueueFullPolicy::BLOCK_PRODUCER : popo::QueueFullPolicy::DISCARD_OLDEST_DATA;
}

static popo::ConsumerTooSlowPolicy whenSlow(const Args& args) {
    return args.count("backpressure") ? popo::ConsumerTooSlowPolicy::WAIT_FOR_CONSUMER : popo::ConsumerTooSlowPolicy::DISCARD_OLDEST_DATA;
}

// The wait set and listener are made on first use, and outlive the objects that they watch.
static std::unique_ptr<popo::WaitSet<>> waitSet;
static std::unique_ptr<popo::Listener> listener;
static std::vector<string> attachedNames;

template <class T> static T& lazily(std::unique_ptr<T>& place) {
    if (!place) place = std::make_unique<T>();
    return *place;
}

struct Object {
    string label;
    virtual ~Object() = default;
    virtual string obey(const string& verb, const Args&) { return "error: no command " + verb; }

    uint64_t notificationId() {
        attachedNames.push_back(label);
        return attachedNames.size() - 1;
    }
};

static string sendEach(const Args& args, const std::function<string(uint64_t value, uint32_t size)>& send) {
    for (uint64_t i = 0; i < args.number("count", 1); i++) {
        if (string outcome = send(args.number("value") + i, args.number("size", 8)); outcome != "ok") return outcome;
    }
    return "ok";
}

struct Publisher : Object {
    popo::UntypedPublisher port;
    uint32_t alignment, header;

    explicit Publisher(const Args& args)
        : port(service(args), {args.number("history"), name(args.text("node")), !args.count("inactive"), whenSlow(args)}),
          alignment(args.number("alignment", 8)), header(args.number("header")) {}

    string obey(const string& verb, const Args& args) override {
        if (verb == "on") return port.offer(), "ok";
        if (verb == "off") return port.stopOffer(), "ok";
        if (verb == "linked") return yesNo(port.hasSubscribers());
        if (verb == "id") return to_string(uint64_t(port.getUid()));
        if (verb != "send" && verb != "loan") return Object::obey(verb, args);
        return sendEach(args, [&](uint64_t value, uint32_t size) -> string {
            auto loan = port.loan(size, alignment, header, 1);
            if (loan.has_error()) return refusal(loan.get_error());
            fill(loan.value(), size, value);
            fill(Chunk::fromUserPayload(loan.value())->userHeader(), header, ~value);
            if (verb == "send") port.publish(loan.value());
            return "ok";
        });
    }
};

// Receiver is what subscribers, clients and servers have in common.
template <class Port, auto State, auto Event> struct Receiver : Object {
    Port port;
    std::vector<const void*> held;

    template <class Options> Receiver(const Args& args, const Options& options) : port(service(args), options) {}
    virtual void release(const void* payload) = 0;
    virtual string describeHeader(const Chunk& chunk) = 0;

    const void* tryTake() {
        auto taken = port.take();
        return taken.has_error() ? nullptr : taken.value();
    }

    const void* take(popo::WaitSet<1>& own) {
        const void* payload;
        while (!(payload = tryTake())) own.wait();
        return payload;
    }

    std::unique_ptr<popo::WaitSet<1>> ownWaitSet() {
        auto own = std::make_unique<popo::WaitSet<1>>();
        own->attachState(port, State).or_else([](auto) { std::abort(); });
        return own;
    }

    std::vector<string> drain() {
        std::vector<string> values;
        for (const void* payload; (payload = tryTake()); release(payload)) values.push_back(to_string(valueOf(payload)));
        return values;
    }

    static void heard(Port*, Receiver* self) {
        for (const string& value : self->drain()) say("! " + self->label + " " + value);
    }

    string attach(const string& as) {
        bool failed = as == "state"   ? lazily(waitSet).attachState(port, State, notificationId()).has_error()
                      : as == "event" ? lazily(waitSet).attachEvent(port, Event, notificationId()).has_error()
                                      : lazily(listener).attachEvent(port, Event, popo::createNotificationCallback(heard, *this)).has_error();
        return failed ? "error: not attached" : "ok";
    }

    string describe(const void* payload) {
        const Chunk& chunk = *Chunk::fromUserPayload(payload);
        return "payload=" + digest(payload, chunk.userPayloadSize()) + " alignment=" + to_string(chunk.userPayloadAlignment()) +
               " misplaced=" + to_string(uintptr_t(payload) % chunk.userPayloadAlignment()) + " " + describeHeader(chunk);
    }

    string obey(const string& verb, const Args& args) override {
        if (verb == "drain") return list(drain());
        if (verb == "attach") return attach(args.text("as"));
        if (verb == "detach") return port.m_trigger.reset(), "ok";
        if (verb != "take") return Object::obey(verb, args);
        const void* payload = tryTake();
        if (!payload) return "none";
        string description = describe(payload);
        args.count("hold") ? held.push_back(payload) : release(payload);
        return description;
    }
};

struct Subscriber : Receiver<popo::UntypedSubscriber, popo::SubscriberState::HAS_DATA, popo::SubscriberEvent::DATA_RECEIVED> {
    explicit Subscriber(const Args& args)
        : Receiver(args, popo::SubscriberOptions{args.number("capacity", MAX_SUBSCRIBER_QUEUE_CAPACITY), args.number("history"), name(args.text("node")),
                                                 !args.count("inactive"), whenFull(args), args.count("require-history") > 0}) {}
    ~Subscriber() override { port.m_trigger.reset(); }

    void release(const void* payload) override { port.release(payload); }

    string describeHeader(const Chunk& chunk) override {
        return "header=" + digest(chunk.userHeader(), chunk.userHeaderSize()) + " origin=" + to_string(uint64_t(chunk.originId())) +
               " sequence=" + to_string(chunk.sequenceNumber());
    }

    string receive(uint64_t count) {
        auto own = ownWaitSet();
        std::map<uint64_t, uint64_t> next;
        for (uint64_t i = 0; i < count; i++) {
            const void* payload = take(*own);
            const Chunk& chunk = *Chunk::fromUserPayload(payload);
            if (chunk.sequenceNumber() != next[uint64_t(chunk.originId())]++ || !intact(payload)) return "error: sample " + to_string(i) + " is wrong";
            release(payload);
        }
        return "ok";
    }

    string obey(const string& verb, const Args& args) override {
        if (verb == "on") return port.subscribe(), "ok";
        if (verb == "off") return port.unsubscribe(), "ok";
        if (verb == "linked") return yesNo(port.getSubscriptionState() == SubscribeState::SUBSCRIBED);
        if (verb == "lost") return yesNo(port.hasMissedData());
        if (verb == "receive") return receive(args.number("count"));
        return Receiver::obey(verb, args);
    }
};

struct Client : Receiver<popo::UntypedClient, popo::ClientState::HAS_RESPONSE, popo::ClientEvent::RESPONSE_RECEIVED> {
    uint32_t alignment;
    int64_t nextId = 0;

    explicit Client(const Args& args)
        : Receiver(args, popo::ClientOptions{args.number("capacity", MAX_RESPONSE_QUEUE_CAPACITY), name(args.text("node")), !args.count("inactive"),
                                             whenFull(args), whenSlow(args)}),
          alignment(args.number("alignment", 8)) {}
    ~Client() override { port.m_trigger.reset(); }

    void release(const void* payload) override { port.releaseResponse(payload); }

    string describeHeader(const Chunk& chunk) override {
        auto header = static_cast<const popo::ResponseHeader*>(chunk.userHeader());
        return "id=" + to_string(header->getSequenceId()) + " failed=" + yesNo(header->hasServerError());
    }

    string send(uint64_t value, uint32_t size) {
        auto loan = port.loan(size, alignment);
        if (loan.has_error()) return refusal(loan.get_error());
        fill(loan.value(), size, value);
        popo::RequestHeader::fromPayload(loan.value())->setSequenceId(nextId++);
        return port.send(loan.value()).has_error() ? "not-connected" : "ok";
    }

    string call(const Args& args) {
        auto own = ownWaitSet();
        return sendEach(args, [&](uint64_t value, uint32_t size) -> string {
            if (string outcome = send(value, size); outcome != "ok") return outcome;
            const void* payload = take(*own);
            bool right = valueOf(payload) == value + 1 && intact(payload) && popo::ResponseHeader::fromPayload(payload)->getSequenceId() == nextId - 1;
            release(payload);
            return right ? "ok" : "error: the response to " + to_string(value) + " is wrong";
        });
    }

    string obey(const string& verb, const Args& args) override {
        if (verb == "on") return port.connect(), "ok";
        if (verb == "off") return port.disconnect(), "ok";
        if (verb == "linked") return yesNo(port.getConnectionState() == ConnectionState::CONNECTED);
        if (verb == "lost") return yesNo(port.hasMissedResponses());
        if (verb == "send") return sendEach(args, [&](uint64_t value, uint32_t size) { return send(value, size); });
        if (verb == "call") return call(args);
        return Receiver::obey(verb, args);
    }
};

struct Server : Receiver<popo::UntypedServer, popo::ServerState::HAS_REQUEST, popo::ServerEvent::REQUEST_RECEIVED> {
    uint32_t alignment;

    explicit Server(const Args& args)
        : Receiver(args, popo::ServerOptions{args.number("capacity", MAX_REQUEST_QUEUE_CAPACITY), name(args.text("node")), !args.count("inactive"),
                                             whenFull(args), whenSlow(args)}),
          alignment(args.number("alignment", 8)) {}
    ~Server() override { port.m_trigger.reset(); }

    void release(const void* payload) override { port.releaseRequest(payload); }

    string describeHeader(const Chunk& chunk) override {
        return "id=" + to_string(static_cast<const popo::RequestHeader*>(chunk.userHeader())->getSequenceId());
    }

    string answer(const void* request, uint64_t value, uint32_t size, bool fail) {
        auto loan = port.loan(popo::RequestHeader::fromPayload(request), size, alignment);
        if (loan.has_error()) return refusal(loan.get_error());
        fill(loan.value(), size, value);
        if (fail) popo::ResponseHeader::fromPayload(loan.value())->setServerError();
        return port.send(loan.value()).has_error() ? "not-connected" : "ok";
    }

    string serve(const Args& args) {
        auto own = ownWaitSet();
        return sendEach(args, [&](uint64_t, uint32_t size) {
            const void* request = take(*own);
            string outcome = intact(request) ? answer(request, valueOf(request) + 1, size, false) : "error: a request is wrong";
            release(request);
            return outcome;
        });
    }

    string obey(const string& verb, const Args& args) override {
        if (verb == "on") return port.offer(), "ok";
        if (verb == "off") return port.stopOffer(), "ok";
        if (verb == "linked") return yesNo(port.hasClients());
        if (verb == "lost") return yesNo(port.hasMissedRequests());
        if (verb == "serve") return serve(args);
        if (verb == "fail") return answer(held.at(args.number("to")), 0, 0, true);
        if (verb != "send") return Receiver::obey(verb, args);
        return sendEach(args, [&](uint64_t value, uint32_t size) { return answer(held.at(args.number("to")), value, size, false); });
    }
};

struct Discovery : Object {
    runtime::ServiceDiscovery discovery;

    string find(const Args& args) {
        std::vector<cxx::optional<capro::IdString_t>> pattern;
        for (const string& part : parts(args.text("topic"))) pattern.push_back(part == "*" ? cxx::nullopt : cxx::make_optional<capro::IdString_t>(name(part)));
        std::multiset<string> found;
        auto kind = args.count("servers") ? popo::MessagingPattern::REQ_RES : popo::MessagingPattern::PUB_SUB;
        discovery.findService(pattern[0], pattern[1], pattern[2], [&](auto& s) { found.insert(topic(s)); }, kind);
        return list(found);
    }

    string obey(const string& verb, const Args& args) override {
        if (verb == "find") return find(args);
        if (verb != "attach") return Object::obey(verb, args);
        auto attached = lazily(waitSet).attachEvent(discovery, runtime::ServiceDiscoveryEvent::SERVICE_REGISTRY_CHANGED, notificationId());
        return attached.has_error() ? "error: not attached" : "ok";
    }
};

struct Gateway : Object {
    gw::GatewayBase gateway;
    explicit Gateway(const Args& args) : gateway(capro::Interfaces(args.number("interface"))) {}

    string obey(const string& verb, const Args& args) override {
        if (verb != "next") return Object::obey(verb, args);
        for (capro::CaproMessage m; gateway.getCaProMessage(m);) {
            if (string(m.m_serviceDescription.getServiceIDString()) != args.text("service")) continue;
            return string(m.m_type == capro::CaproMessageType::OFFER ? "offered " : "withdrawn ") +
                   (m.m_serviceType == capro::CaproServiceType::SERVER ? "server " : "publisher ") + topic(m.m_serviceDescription) +
                   " from=" + to_string(int(m.m_serviceDescription.getSourceInterface()));
        }
        return "none";
    }
};

struct Node : Object {
    runtime::Node node;
    explicit Node(const string& label) : node(name(label)) {}
};

// Census lists a process's nodes, which the stock introspection client does not show.
struct Census : Object {
    popo::Subscriber<roudi::ProcessIntrospectionFieldTopic> reports{roudi::IntrospectionProcessService, {1, 1}};
    std::map<string, std::set<string>> nodes;

    string obey(const string&, const Args& args) override {
        if (auto report = reports.take(); !report.has_error()) {
            nodes.clear();
            for (auto& process : report.value()->m_processList) nodes[process.m_name].insert(process.m_nodes.begin(), process.m_nodes.end());
        }
        return list(nodes[args.text("of")]);
    }
};

static std::unique_ptr<Object> create(const string& kind, const string& label, const Args& args) {
    if (kind == "publisher") return std::make_unique<Publisher>(args);
    if (kind == "subscriber") return std::make_unique<Subscriber>(args);
    if (kind == "client") return std::make_unique<Client>(args);
    if (kind == "server") return std::make_unique<Server>(args);
    if (kind == "discovery") return std::make_unique<Discovery>();
    if (kind == "gateway") return std::make_unique<Gateway>(args);
    if (kind == "census") return std::make_unique<Census>();
    if (kind == "node") return std::make_unique<Node>(label);
    return nullptr;
}

static string wait(const Args& args) {
    std::set<string> ready;
    for (auto notification : lazily(waitSet).timedWait(units::Duration::fromMilliseconds(args.number("ms", 60000)))) {
        ready.insert(attachedNames[notification->getNotificationId()]);
    }
    return list(ready);
}

static string obey(std::map<string, std::unique_ptr<Object>>& objects, const string& line) {
    std::istringstream words(line);
    string verb, label;
    words >> verb >> label;
    Args args;
    for (string word; words >> word;) args[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);

    if (verb == "wait") return wait(args);
    if (verb == "close") return objects.erase(label), "ok";
    if (auto made = create(verb, label, args)) {
        made->label = label;
        objects[label] = std::move(made);
        return "ok";
    }
    return objects.at(label)->obey(verb, args);
}

int main(int, char** argv) {
    log::LogManager::GetLogManager().SetDefaultLogLevel(log::LogLevel::kError, log::LogLevelOutput::kHideLogLevel);
    runtime::PoshRuntime::initRuntime(name(argv[1]));
    say("= connected");
    std::map<string, std::unique_ptr<Object>> objects;
    for (string line; std::getline(std::cin, line);) say("= " + obey(objects, line));
    objects.clear();
    listener.reset();
    waitSet.reset();
}
