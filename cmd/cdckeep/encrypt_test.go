package main

import (
	"os"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"
)

// agekey FILE NAME writes a new identity file, and sets $NAME and $NAME_PUBLIC to its keys.
func writeAgeKey(ts *testscript.TestScript, _ bool, args []string) {
	identity, err := age.GenerateX25519Identity() //nolint:staticcheck // as age-keygen makes
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("# a comment\n"+identity.String()+"\n"), 0o600))
	ts.Setenv(args[1], identity.String())
	ts.Setenv(args[1]+"_PUBLIC", identity.Recipient().String())
}

// cut FILE drops its last byte.
func cutFile(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content[:len(content)-1]), 0o600))
}
