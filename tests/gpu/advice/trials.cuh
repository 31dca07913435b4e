/* Times the trials of the file that includes it, and prints what trials.py prints.
 * A trial sets up, calls start_clock(), does its steps and returns its result. */
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <stdexcept>
#include <string>
#include <sys/file.h>
#include <unistd.h>
#include <vector>

struct Trial {
    std::string name;
    double (*run)(bool fixed);
    std::string error;
};

static std::vector<Trial> trials;
static double started_ms, stopped_ms;

#define TRIAL(name)                                                                   \
    static double name(bool fixed);                                                   \
    static const bool name##_is_listed = (trials.push_back({#name, name, ""}), true); \
    static double name(bool fixed)

#define CHECK(call) check((call), __LINE__)

static void check(int status, int line)
{
    if (status != 0)
        throw std::runtime_error("status " + std::to_string(status) + " at line " +
                                 std::to_string(line));
}

static double now_ms()
{
    auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

static void start_clock()
{
    CHECK(cudaDeviceSynchronize());
    started_ms = now_ms();
}

static void stop_clock()
{
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    stopped_ms = now_ms();
}

/* One hiccup of the machine can outlast three rounds of a short trial, so that gets more. */
static void compare(const Trial &trial)
{
    constexpr int FEWEST_ROUNDS = 3, LEAST_MS = 250;
    std::vector<double> times[2];
    double results[2], until = now_ms() + LEAST_MS;
    bool same = true;
    int rounds = 0;
    for (; rounds < FEWEST_ROUNDS || now_ms() < until; rounds++) {
        for (int fixed = 0; fixed < 2; fixed++) {
            results[fixed] = trial.run(fixed);
            times[fixed].push_back(stopped_ms - started_ms);
        }
        same = same && results[0] == results[1] && results[0] != 0;
    }
    for (std::vector<double> &form : times)
        std::sort(form.begin(), form.end());
    printf("{\"name\": \"%s\", \"before_ms\": %.3f, \"after_ms\": %.3f, \"same_result\": %s, "
           "\"error\": null}\n",
           trial.name.c_str(), times[0][rounds / 2], times[1][rounds / 2], same ? "true" : "false");
}

template <typename Action> static void attempt(Trial &trial, Action action)
{
    try {
        action();
    } catch (const std::exception &error) {
        trial.error = std::string(error.what()) + ": " + cudaGetErrorName(cudaGetLastError());
        for (char &letter : trial.error)
            if (letter == '"' || letter == '\\' || letter < ' ')
                letter = ' ';
        printf("{\"name\": \"%s\", \"before_ms\": null, \"after_ms\": null, \"same_result\": null, "
               "\"error\": \"%s\"}\n",
               trial.name.c_str(), trial.error.c_str());
    }
    fflush(stdout);
}

int main(int count, char **words)
{
    std::vector<Trial> chosen;
    for (const Trial &trial : trials)
        if (count == 1 || std::find(words + 1, words + count, trial.name) != words + count)
            chosen.push_back(trial);
    const char *path = getenv("ADVICE_LOCK");
    int lock = path ? open(path, O_CREAT | O_WRONLY, 0600) : -1;

    flock(lock, LOCK_SH);
    for (Trial &trial : chosen)
        attempt(trial, [&] { trial.run(false), trial.run(true); });
    flock(lock, LOCK_UN);
    for (Trial &trial : chosen) {
        flock(lock, LOCK_EX);
        if (trial.error.empty())
            attempt(trial, [&] { compare(trial); });
        flock(lock, LOCK_UN);
    }
}
