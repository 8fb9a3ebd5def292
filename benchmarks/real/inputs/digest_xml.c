/* Parses standard input with name spaces, and prints a summary of what the parser reported. */
#include <expat.h>
#include <stdio.h>

static unsigned long elements, attributes, characters, digest;

static void on_start(void *unused, const char *name, const char **pairs) {
  elements++;
  digest = digest * 31 + (unsigned char)name[0];
  for (; *pairs; pairs += 2) {
    attributes++;
    digest = digest * 31 + (unsigned char)pairs[1][0];
  }
}

static void on_text(void *unused, const char *text, int length) {
  characters += length;
  digest = digest * 31 + (unsigned char)text[length - 1];
}

int main(void) {
  enum { CHUNK = 1 << 16 };
  XML_Parser parser = XML_ParserCreateNS(NULL, ' ');
  XML_SetHashSalt(parser, 1);
  XML_SetStartElementHandler(parser, on_start);
  XML_SetCharacterDataHandler(parser, on_text);
  for (size_t length = 1; length;) {
    length = fread(XML_GetBuffer(parser, CHUNK), 1, CHUNK, stdin);
    if (XML_ParseBuffer(parser, length, length == 0) != XML_STATUS_OK) return 1;
  }
  printf("%lu %lu %lu %lx\n", elements, attributes, characters, digest);
}
