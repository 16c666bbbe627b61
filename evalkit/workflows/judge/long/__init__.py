"""Cut a long recording into its sentences, so that each can be heard as an ordinary clip."""
