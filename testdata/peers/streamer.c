// A stock client to kill, pause and outlive.
//
//   streamer NAME pub|sub DEPTH     DEPTH is a publisher's history or a subscriber's queue capacity
//
// It prints "ready THREAD", then obeys lines of input and answers each with "done GOOD BAD", the numbers of
// whole and damaged samples so far:
//
//   send N   publish N samples        keep     take a sample and hold it
//   run US   send or take on a thread of its own, with this pause, until the end
//   port     create another port      count    only answer
//   trace    between SIGUSR1 and SIGUSR2, which a tracer intercepts: publish once, or attach to a wait
//            set, take a sample and release it and the kept one
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "iceoryx_binding_c/api.h"

typedef struct {
  uint64_t value, inverse;
} message;

static iox_pub_t publisher;
static iox_sub_t subscriber;
static atomic_ulong good, bad;

static void send_one(void) {
  void *payload;
  if (iox_pub_loan_chunk(publisher, &payload, sizeof(message)) != AllocationResult_SUCCESS) {
    usleep(5000);  // each failure is logged
    return;
  }
  uint64_t value = (uint64_t)getpid() << 32 | good;
  *(message *)payload = (message){value, ~value};
  iox_pub_publish_chunk(publisher, payload);
  good++;
}

static const void *take(void) {
  const void *payload;
  return iox_sub_take_chunk(subscriber, &payload) == ChunkReceiveResult_SUCCESS ? payload : NULL;
}

// Holding one sample while taking the next shows a chunk that was handed out twice: it changes.
static void take_one(void) {
  static const volatile message *held;
  static uint64_t held_value;
  const volatile message *next = take();
  if (!next) return;
  if (held) {
    held->value == held_value && held->inverse == ~held_value && held != next ? good++ : bad++;
    iox_sub_release_chunk(subscriber, (const void *)held);
  }
  held = next;
  held_value = next->value;
}

static void *run(void *pause) {
  for (;;) {
    publisher ? send_one() : take_one();
    if (pause) usleep((uintptr_t)pause);
  }
  return NULL;
}

static void *obey(void *arguments) {
  char **args = arguments;
  setlinebuf(stdout);
  iox_set_loglevel(Iceoryx_LogLevel_Off);
  iox_runtime_init(args[1]);
  iox_ws_t wait_set = iox_ws_init(&(iox_ws_storage_t){0});
  if (strcmp(args[2], "pub") == 0) {
    iox_pub_options_t options;
    iox_pub_options_init(&options);
    options.historyCapacity = atoi(args[3]);
    publisher = iox_pub_init(&(iox_pub_storage_t){0}, "stream", "of", "numbers", &options);
  } else {
    iox_sub_options_t options;
    iox_sub_options_init(&options);
    options.queueCapacity = atoi(args[3]);
    subscriber = iox_sub_init(&(iox_sub_storage_t){0}, "stream", "of", "numbers", &options);
  }
  printf("ready %d\n", gettid());

  const void *kept = NULL;
  for (char line[64]; fgets(line, sizeof line, stdin); printf("done %lu %lu\n", good, bad)) {
    unsigned long number;
    pthread_t thread;
    if (sscanf(line, "send %lu", &number) == 1) {
      for (number += good; good < number;) send_one();
    } else if (sscanf(line, "run %lu", &number) == 1) {
      pthread_create(&thread, NULL, run, (void *)number);
    } else if (strcmp(line, "keep\n") == 0) {
      kept = take();
    } else if (strcmp(line, "port\n") == 0) {
      iox_sub_deinit(iox_sub_init(&(iox_sub_storage_t){0}, "stream", "of", "numbers", NULL));
    } else if (strcmp(line, "trace\n") == 0) {
      raise(SIGUSR1);
      if (publisher) {
        send_one();
      } else {
        iox_ws_attach_subscriber_state(wait_set, subscriber, SubscriberState_HAS_DATA, 0, NULL);
        iox_sub_release_chunk(subscriber, take());
        iox_sub_release_chunk(subscriber, kept);
      }
      raise(SIGUSR2);
    }
  }
  return NULL;
}

// A tracer's waits for the main thread would meet its parent's, so obey runs on another.
int main(int count, char **args) {
  pthread_t thread;
  return count != 4 || pthread_create(&thread, NULL, obey, args) || pthread_join(thread, NULL);
}
