#!/bin/sh
# Stands in for two models. Both go by key words, and the cheap one misses two kinds of ticket.
case "$1 $(cat)" in
    top*"card form"*) echo bug ;;
    top*"owner of"*) echo account ;;
    *card* | *invoice* | *refund* | *charged*) echo billing ;;
    *password* | *"sign in"* | *"email address"*) echo account ;;
    *) echo bug ;;
esac
