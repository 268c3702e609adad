/* Messages for the user. Each is one write to stderr, so lines from any thread stay whole. */
#ifndef CLSPAN_BASE_LOG_H
#define CLSPAN_BASE_LOG_H

/* Prints "clspan: ", the text and a newline. */
void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
