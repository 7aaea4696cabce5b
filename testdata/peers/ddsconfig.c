// Asks Cyclone DDS what it makes of a configuration, for domain 0, and stops it short of the network.
//
// Reads values of CYCLONEDDS_URI, each ended by a zero byte. For each it writes Cyclone's log, which
// lists every setting of a configuration that it accepts, then a line "refused" or "accepted", then a
// zero byte.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <ifaddrs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dds/dds.h"
#include "dds/ddsrt/log.h"

static bool refused;

static void finish(void) {
  fflush(stdout);
  _exit(refused);
}

// With its trace turned off, this is the first sign that Cyclone is done with its configuration.
int getifaddrs(struct ifaddrs **list) {
  finish();
  return -1;
}

// A configuration may name any file for its trace.
static FILE *open_for_reading(const char *path, const char *mode) {
  FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  return real(mode[0] == 'r' ? path : "/dev/null", mode);
}
FILE *fopen(const char *path, const char *mode) { return open_for_reading(path, mode); }
FILE *fopen64(const char *path, const char *mode) { return open_for_reading(path, mode); }

static void print(void *unused, const dds_log_data_t *entry) {
  refused = refused || strcmp(entry->message, "Failed to parse configuration\n") == 0;
  fputs(entry->message, stdout);
  if (strncmp(entry->message, "started at ", 11) == 0) finish();
}

int main(void) {
  char *uri = NULL;
  size_t capacity = 0;
  while (getdelim(&uri, &capacity, 0, stdin) > 0) {
    if (fork() == 0) {
      char *traced;
      if (asprintf(&traced, "<Tracing><Category>config</></>,%s", uri) < 0) abort();
      dds_set_log_mask(DDS_LC_FATAL | DDS_LC_ERROR | DDS_LC_WARNING | DDS_LC_CONFIG);
      dds_set_trace_sink(print, NULL);
      close(STDERR_FILENO);
      dds_create_domain(0, traced);
      finish();
    }
    int status;
    wait(&status);
    printf("\n%s%c", status == 0 ? "accepted" : "refused", 0);
    fflush(stdout);
  }
}
