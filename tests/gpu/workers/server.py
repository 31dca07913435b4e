"""An inference server that batches for 5 ms: server.py asyncio|threads|front slow|mended|both.

A request is a line, and so is its answer. With "front", another process takes the connections.
"""

import asyncio
import multiprocessing
import os
import queue
import socketserver
import sys
import threading
import time

from stage import make_model, tell, variants

WINDOW, MOST, BATCHES = 0.005, 4, 60


class Service:
    """Serves so many batches of each variant."""

    def __init__(self):
        self.model, self.variants, self.times = make_model(), variants(), []

    def serve(self):
        start = time.perf_counter()
        if not self.variants[0]:
            sum([n * n % 7 for n in range(150_000)])  # planted: prepare
        self.model(None)
        self.times.append(time.perf_counter() - start)
        if len(self.times) == BATCHES:
            tell(self.variants.pop(0), sum(self.times[10:]), BATCHES - 10)
            self.times = []


async def serve_with_asyncio(service):
    requests = asyncio.Queue()

    async def handle(reader, writer):
        while await reader.readline():
            requests.put_nowait(writer)

    server = await asyncio.start_server(handle, "127.0.0.1", 0)
    print("port", server.sockets[0].getsockname()[1], flush=True)
    while service.variants:
        batch = [await requests.get()]
        deadline = time.monotonic() + WINDOW
        while len(batch) < MOST:
            if requests.empty():
                try:
                    left = deadline - time.monotonic()
                    batch.append(await asyncio.wait_for(requests.get(), left))
                except asyncio.TimeoutError:
                    break
            else:
                batch.append(requests.get_nowait())
        service.serve()
        for writer in batch:
            writer.write(b"\n")
    os._exit(0)


def listen(requests, answers):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline():
                requests.put(0)
                self.wfile.write(answers.get())

    socketserver.ThreadingTCPServer.request_queue_size = 64
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    print("port", server.server_address[1], flush=True)
    server.serve_forever()


def serve_from_queue(service, requests, answers):
    while service.variants:
        batch = [requests.get()]
        deadline = time.monotonic() + WINDOW
        try:
            while len(batch) < MOST:
                left = max(0, deadline - time.monotonic())
                batch.append(requests.get(timeout=left))  # planted: window
        except queue.Empty:
            pass
        service.serve()
        for _ in batch:
            answers.put(b"\n")


def main():
    service = Service()
    if sys.argv[1] == "asyncio":
        asyncio.run(serve_with_asyncio(service))
    context = multiprocessing.get_context("fork")
    apart = sys.argv[1] == "front"
    queues = [context.Queue() if apart else queue.Queue() for _ in range(2)]
    front = (context.Process if apart else threading.Thread)(target=listen, args=queues)
    front.start()
    serve_from_queue(service, *queues)
    if apart:
        front.kill()
    os._exit(0)


main()
