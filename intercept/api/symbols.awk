# Turns entry_points.def, which is sorted by version, into the linker's version script.
function finish() {
    if (version != "")
        print (earlier == "" ? "local:\n    *;\n};" : "} OPENCL_" earlier ";")
}

BEGIN { FS = "[(), ]+" }

$1 == "ENTRY" {
    if ($2 "" != version) {
        finish()
        earlier = version
        version = $2 ""
        print "OPENCL_" version " {\nglobal:"
    }
    print "    " $3 ";"
}

END { finish() }
