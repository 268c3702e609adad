#!/bin/sh
# A second driver, which searches in another order and takes other options.
command -v oclgrind >/dev/null || { echo 'skipped: there is no oclgrind'; exit 77; }
exec oclgrind "${top_builddir:?}/tests/source/builds"
