"""hack/bench: lastop beside its floors and its peers, in one run."""
