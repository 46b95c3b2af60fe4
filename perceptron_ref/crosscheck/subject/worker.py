"""Serve a target in a process of its own, one JSON line for each call."""

import json
import os
import sys
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from perceptron_ref.crosscheck.subject.invocation import Reply, SubjectError
from perceptron_ref.crosscheck.subject.runners import FunctionRunner
from perceptron_ref.crosscheck.subject.seeding import seed_new_generators


def _forward_messages(pipe: IO[str], messages: SimpleQueue[str]) -> None:
    for line in pipe:
        messages.put(line)
    os._exit(0)  # the parent has ended; this also stops a function that loops


def serve_target(arguments: str) -> None:
    """Report whether the target loaded. Then answer each request, or each list of rows."""
    messages = SimpleQueue[str]()
    message_pipe = os.fdopen(os.dup(0))
    reply_pipe = os.fdopen(os.dup(1), "w", buffering=1)
    for descriptor in 0, 1, 2:  # what the target reads or prints is not part of the protocol
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    Thread(target=_forward_messages, args=(message_pipe, messages), daemon=True).start()
    sys.path[0] = str(Path.cwd())
    sys.argv = sys.argv[:1]
    sys.dont_write_bytecode = True
    os.environ["MPLBACKEND"] = "Agg"  # a plot opens no window
    seed_new_generators()
    runner = FunctionRunner(*json.loads(arguments))
    try:
        runner.load_code()
        reply = Reply(None)
    except SubjectError as error:
        reply = Reply(None, str(error))
    while True:
        print(json.dumps([reply, runner.adapter_source, runner.load_failures]), file=reply_pipe)
        payload, work_seconds = json.loads(messages.get())
        if isinstance(payload, list):
            reply = runner.predict_rows(payload)
        else:
            reply = runner.run_request(payload, work_seconds)
