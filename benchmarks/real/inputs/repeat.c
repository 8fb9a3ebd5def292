/* Linked with --wrap=main, it runs a program REPEATS times in one process. */
int __real_main(int count, char **words);

int __wrap_main(int count, char **words) {
  int status = 0;
  for (int run = 0; run < REPEATS && !status; run++) status = __real_main(count, words);
  return status;
}
