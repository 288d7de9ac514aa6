"""MFOTL to FOL* (`temporal`, `binding`), and FOL* to the solver's problems (`lowering`, `encoding`)."""
