EXTRA_DIST += tests/hosts/hosts tests/hosts/remote-shell tests/hosts/with-hosts
