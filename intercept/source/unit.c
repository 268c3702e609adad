#include "intercept/source/unit.h"

#include "base/util.h"
#include "intercept/source/words.h"

static const struct {
    const char *word;
    enum piece_kind kind;
    bool is_prose; /* need not be made of C's tokens */
} directives[] = {
    {"define", PIECE_DEFINE, false},   {"undef", PIECE_UNDEF, false},
    {"include", PIECE_INCLUDE, false}, {"pragma", PIECE_PRAGMA, true},
    {"error", PIECE_ERROR, true},      {"if", PIECE_IF, false},
    {"ifdef", PIECE_IFDEF, false},     {"ifndef", PIECE_IFNDEF, false},
    {"elif", PIECE_ELIF, false},       {"else", PIECE_ELSE, true},
    {"endif", PIECE_ENDIF, true},      {"elifdef", PIECE_UNSAFE, false},
    {"elifndef", PIECE_UNSAFE, false}, {"warning", PIECE_IDLE, true},
    {"line", PIECE_IDLE, true},
};

/* `line` is what follows the #, and ends at `end`. */
static enum piece_kind classify(const token_list *line, const char *end)
{
    const struct token *word = line->items;

    if (!line->count || word->kind == TOKEN_NUMBER)
        return PIECE_IDLE;
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        enum piece_kind kind = directives[i].kind;

        if (!symbol_is(word->symbol, directives[i].word))
            continue;
        if (directives[i].is_prose) {
            /* In a message nothing starts a comment, unless the branch is skipped. */
            bool may_be_message = kind != PIECE_ELSE && kind != PIECE_ENDIF;

            return may_be_message && text_count_lines(word->text, end - word->text) ? PIECE_UNSAFE
                                                                                    : kind;
        }
        for (size_t t = 1; t < line->count; t++)
            if (line->items[t].kind == TOKEN_STRAY)
                return kind < PIECE_IF ? PIECE_UNKNOWN : PIECE_UNSAFE;
        return kind;
    }
    return PIECE_UNKNOWN;
}

static struct piece make_piece(struct pool *pool, enum piece_kind kind, const token_list *tokens)
{
    size_t skipped = kind != PIECE_TEXT;
    token_list rest = {.items = tokens->items + skipped, .count = tokens->count - skipped};

    if (kind != PIECE_DEFINE)
        return (struct piece){kind, pool_copy(pool, rest.items, rest.count * sizeof(*rest.items)),
                              rest.count, NULL};
    struct macro *macro = macro_parse(pool, &rest);
    if (macro)
        macro->name->marks |= WORD_DEFINED;
    return (struct piece){.kind = kind, .macro = macro};
}

void unit_init(struct unit *unit, struct pool *pool, const struct bytes *text)
{
    ARRAY(struct piece) pieces = {0};
    token_list tokens = {0};
    struct clean_text clean;
    bool starts_line = true;

    if (!clean_text_init(&clean, pool, bytes_text(text), text->size))
        return;
    for (struct lexer lexer = lexer_start(pool, &clean); pool_spend(pool, 1);) {
        struct token token = lexer_next(&lexer);

        if (token.kind == TOKEN_END || (token.kind == '#' && starts_line)) {
            if (tokens.count)
                POOL_PUSH(pool, &pieces, make_piece(pool, PIECE_TEXT, &tokens));
            if (token.kind == TOKEN_END || !lexer_read_line(&lexer, &tokens))
                break;
            enum piece_kind kind = classify(&tokens, lexer.at);
            if (kind != PIECE_IDLE)
                POOL_PUSH(pool, &pieces, make_piece(pool, kind, &tokens));
            tokens.count = 0;
        } else if (token.kind != TOKEN_NEWLINE) {
            token.spaced |= starts_line;
            POOL_PUSH(pool, &tokens, token);
        }
        starts_line = token.kind == TOKEN_NEWLINE;
    }
    unit->pieces = pool_copy(pool, pieces.items, pieces.count * sizeof(*pieces.items));
    unit->count = pieces.count;
    ARRAY_FINI(&pieces);
    ARRAY_FINI(&tokens);
}
