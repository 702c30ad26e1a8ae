// Preloaded into a gateway, this gives it names and addresses that a test controls.
//
// A name that ends in ".test" has the addresses listed in the file of that name in the folder
// $FAKE_NAMES, and is never asked of DNS. With no file the lookup fails, and it never returns if
// the file says "hang". The address 127.1.H.L stands for port H * 256 + L of 127.0.0.1, so servers
// that share a port number can be told apart without reserving that port on many addresses.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
int getaddrinfo(const char* name, const char* service, const struct addrinfo* hints,
                struct addrinfo** found) {
  __typeof__(getaddrinfo)* const real = dlsym(RTLD_NEXT, "getaddrinfo");
  const char* const domain = name == NULL ? NULL : strrchr(name, '.');
  if (domain == NULL || strcmp(domain, ".test") != 0) return real(name, service, hints, found);

  char path[4096];
  snprintf(path, sizeof(path), "%s/%s", getenv("FAKE_NAMES"), name);
  FILE* const file = fopen(path, "re");
  *found = NULL;
  char word[64] = "";
  // The C library frees a list entry by entry, so its lists can be chained.
  for (struct addrinfo** end = found; file != NULL && fscanf(file, "%63s", word) == 1;) {
    if (strcmp(word, "hang") == 0 || real(word, service, hints, end) != 0) break;
    while (*end != NULL) end = &(*end)->ai_next;
  }
  if (file != NULL) fclose(file);
  if (*found != NULL) return 0;

  fprintf(stderr, "no address for %s\n", name);
  while (strcmp(word, "hang") == 0) pause();
  return EAI_AGAIN;
}

// The C library declares the address as a union of pointers, which only its own name can match.
int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t size) {
  __typeof__(connect)* const real = dlsym(RTLD_NEXT, "connect");
  if (address.__sockaddr__->sa_family != AF_INET) return real(socket, address, size);
  struct sockaddr_in target = *address.__sockaddr_in__;
  const uint32_t host = ntohl(target.sin_addr.s_addr);
  if (host >> 16 == 0x7f01) {
    target.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    target.sin_port = htons(host & 0xffff);
  }
  return real(socket, &target, sizeof(target));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
