/* The benchmark's two ends on iceoryx's C binding. Package peer describes the arguments.
 * With "idle NAME" it only makes two ports and stays. */
#define _GNU_SOURCE
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "iceoryx_binding_c/api.h"

enum { MAX_PORTS = 256, PAYLOAD_SIZE_AT = 28 };
#define STOP UINT64_MAX

static struct {
    long size, rounds, publishers, subscribers, burst, idle, copy, vary, period;
} spec = {.size = 8, .rounds = 1, .publishers = 1, .subscribers = 1, .burst = 1};

static bool pings;
static iox_pub_t publishers[MAX_PORTS];
static iox_sub_t subscribers[MAX_PORTS];
static iox_ws_t wait_set;
static int64_t *times, last_lap;
static long laps;
static sem_t ended;

typedef struct {
    uint64_t number;
    uint32_t size;
} message;

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "could not %s\n", what);
        exit(1);
    }
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void lap(void)
{
    int64_t now = read_clock(CLOCK_MONOTONIC);
    times[laps++] = (now - last_lap) / 2;
    last_lap = now;
}

static int compare(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return difference < 0 ? -1 : difference > 0;
}

static void report(int64_t cpu)
{
    qsort(times, laps, sizeof *times, compare);
    printf("median_ns=%ld p99_ns=%ld", times[laps / 2], times[laps * 99 / 100]);
    if (cpu)
        printf(" cpu_ns=%ld", cpu / laps);
    puts("");
}

static void pin(void)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(!pings, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static message inspect(const void *payload)
{
    const char *header = (const char *)iox_chunk_header_from_user_payload_const(payload);
    return (message){*(const uint64_t *)payload, *(const uint32_t *)(header + PAYLOAD_SIZE_AT)};
}

static void put(iox_pub_t publisher, message m)
{
    static char *original;
    void *payload;
    require(iox_pub_loan_chunk(publisher, &payload, m.size) == AllocationResult_SUCCESS, "loan");
    if (spec.copy) {
        if (!original)
            original = memset(malloc(m.size), 1, m.size);
        memcpy(payload, original, m.size);
    }
    *(uint64_t *)payload = m.number;
    iox_pub_publish_chunk(publisher, payload);
}

static bool try_get(iox_sub_t subscriber, message *m)
{
    const void *payload;
    if (iox_sub_take_chunk(subscriber, &payload) != ChunkReceiveResult_SUCCESS)
        return false;
    *m = inspect(payload);
    iox_sub_release_chunk(subscriber, payload);
    return true;
}

static message get(iox_sub_t subscriber)
{
    message m;
    while (!try_get(subscriber, &m)) {
        iox_notification_info_t ready[MAX_PORTS];
        uint64_t missed;
        if (wait_set)
            iox_ws_wait(wait_set, ready, MAX_PORTS, &missed);
    }
    return m;
}

static iox_sub_t subscribe(const char *event)
{
    iox_sub_t subscriber = iox_sub_init(malloc(sizeof(iox_sub_storage_t)), "bench", "latency", event, NULL);
    if (wait_set)
        iox_ws_attach_subscriber_state(wait_set, subscriber, SubscriberState_HAS_DATA, 0, NULL);
    return subscriber;
}

static iox_pub_t offer(const char *event)
{
    return iox_pub_init(malloc(sizeof(iox_pub_storage_t)), "bench", "latency", event, NULL);
}

static const char *numbered(const char *prefix, long number)
{
    static char name[32];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    return name;
}

static void on_sample(iox_sub_t subscriber)
{
    static bool pinned;
    if (!pinned)
        pin(), pinned = true;
    for (message m; try_get(subscriber, &m);) {
        if (pings) {
            lap();
            m.number = laps == spec.rounds ? STOP : m.number + 1;
        }
        if (pings || m.number != STOP)
            put(publishers[0], m);
        if (m.number == STOP)
            sem_post(&ended);
    }
}

/* The binding cannot count subscribers, so echo offers only when it has made all of its own. */
static void open_ports(bool listens)
{
    for (long i = 0; !pings && i < spec.idle; i++)
        subscribe(numbered("idle", i));
    for (long i = 0; i < (pings ? 1 : spec.subscribers); i++)
        subscribers[i] = subscribe(pings ? "pong" : "ping");
    if (listens) {
        static iox_listener_storage_t storage;
        iox_listener_attach_subscriber_event(iox_listener_init(&storage), subscribers[0], SubscriberEvent_DATA_RECEIVED, on_sample);
    }
    for (long i = 0; i < (pings ? spec.publishers : 1); i++) {
        publishers[i] = offer(pings ? "ping" : "pong");
        while (!iox_pub_has_subscribers(publishers[i]))
            usleep(1000);
    }
    if (pings && (spec.subscribers > 1 || listens))
        usleep(100000);
}

static void ping(void)
{
    long sent = 0;
    for (long round = 0; round < spec.rounds; round++) {
        message m = {round, spec.size};
        if (spec.period) {
            usleep(spec.period);
            put(publishers[0], (message){read_clock(CLOCK_REALTIME), spec.size});
            continue;
        }
        for (long i = 0; i < spec.burst * spec.publishers; i++) {
            if (spec.vary && (m.size = spec.size >> 4 * (sent++ % 3)) < 8)
                m.size = 8;
            put(publishers[i % spec.publishers], m);
        }
        message echoed = get(subscribers[0]);
        require(echoed.number == m.number && echoed.size == m.size, "get the same round back");
        lap();
    }
    put(publishers[0], (message){STOP, spec.size});
}

static void echo(void)
{
    int64_t cpu = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    for (message m = {0};;) {
        for (long i = 0; i < spec.burst * spec.publishers * spec.subscribers && m.number != STOP; i++)
            m = get(subscribers[i % spec.subscribers]);
        if (m.number == STOP)
            break;
        if (!spec.period)
            put(publishers[0], m);
        else if (laps < spec.rounds)
            times[laps++] = read_clock(CLOCK_REALTIME) - m.number;
    }
    if (spec.period)
        report(read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);
}

static void call(void)
{
    static iox_client_storage_t storage;
    iox_client_t client = iox_client_init(&storage, "bench", "latency", "call", NULL);
    while (iox_client_get_connection_state(client) != ConnectionState_CONNECTED)
        usleep(1000);
    for (long round = 0; round <= spec.rounds; round++) {
        void *request;
        const void *response;
        require(iox_client_loan_request(client, &request, spec.size) == AllocationResult_SUCCESS, "loan");
        *(uint64_t *)request = round < spec.rounds ? (uint64_t)round : STOP;
        iox_client_send(client, request);
        if (round == spec.rounds)
            break;
        while (iox_client_take_response(client, &response) != ChunkReceiveResult_SUCCESS) {
        }
        require(*(const uint64_t *)response == (uint64_t)round, "get the same round back");
        iox_client_release_response(client, response);
        lap();
    }
}

static void serve(void)
{
    static iox_server_storage_t storage;
    iox_server_t server = iox_server_init(&storage, "bench", "latency", "call", NULL);
    for (;;) {
        const void *request;
        void *response;
        while (iox_server_take_request(server, &request) != ServerRequestResult_SUCCESS) {
        }
        message m = inspect(request);
        if (m.number == STOP)
            return;
        require(iox_server_loan_response(server, request, &response, m.size) == AllocationResult_SUCCESS, "loan");
        iox_server_release_request(server, request);
        *(uint64_t *)response = m.number;
        iox_server_send(server, response);
    }
}

static void parse(int count, char **args)
{
    static const struct {
        const char *format;
        long *value;
    } keys[] = {
        {"size=%ld", &spec.size}, {"rounds=%ld", &spec.rounds}, {"publishers=%ld", &spec.publishers},
        {"subscribers=%ld", &spec.subscribers}, {"burst=%ld", &spec.burst}, {"idle=%ld", &spec.idle},
        {"copy=%ld", &spec.copy}, {"vary=%ld", &spec.vary}, {"period=%ld", &spec.period},
    };
    require(count >= 3, "find a role and a mode");
    pings = strcmp(args[1], "ping") == 0;
    if (pings) {
        require(count >= 5, "find SIZE and ROUNDS");
        spec.size = atol(args[3]);
        spec.rounds = atol(args[4]);
    }
    for (int i = 3; i < count; i++)
        for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
            sscanf(args[i], keys[k].format, keys[k].value);
}

int main(int count, char **args)
{
    parse(count, args);
    const char *mode = args[2];
    times = memset(malloc(spec.rounds * sizeof *times), 1, spec.rounds * sizeof *times);
    iox_set_loglevel(Iceoryx_LogLevel_Warn);
    if (strcmp(args[1], "idle") == 0) {
        sigset_t end;
        sigemptyset(&end);
        sigaddset(&end, SIGTERM);
        sigprocmask(SIG_BLOCK, &end, NULL);
        iox_runtime_init(args[2]);
        subscribe(args[2]);
        offer(args[2]);
        puts("ready");
        fflush(stdout);
        return sigwaitinfo(&end, NULL) != SIGTERM;
    }
    iox_runtime_init(pings ? "c-ping" : "c-echo");

    bool creates = strcmp(mode, "create") == 0, calls = strcmp(mode, "call") == 0, listens = strcmp(mode, "listen") == 0;
    if (strncmp(mode, "wait", 4) == 0)
        wait_set = iox_ws_init(malloc(sizeof(iox_ws_storage_t)));
    sem_init(&ended, 0, 0);
    if (!creates && !calls)
        open_ports(listens);
    if (!creates)
        pin();

    last_lap = read_clock(CLOCK_MONOTONIC);
    if (creates) {
        for (long round = 0; pings && round < spec.rounds; round++) {
            offer(numbered("port", round));
            subscribe(numbered("port", round));
            lap();
        }
    } else if (listens) {
        if (pings)
            put(publishers[0], (message){0, spec.size});
        sem_wait(&ended);
    } else if (calls) {
        pings ? call() : serve();
    } else {
        pings ? ping() : echo();
    }
    if (pings && laps)
        report(0);
}
