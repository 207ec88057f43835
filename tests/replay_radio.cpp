// A SoapySDR module for tests: it replays a cf32 file in real time, in a loop.
// REPLAY_FILE is on the air at REPLAY_HZ. Tuned anywhere else, the radio hears REPLAY_QUIET.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <atomic>
#include <chrono>
#include <complex>
#include <fstream>
#include <thread>

using Sample = std::complex<float>;
using Clock = std::chrono::steady_clock;
using Names = std::vector<std::string>;
using SoapySDR::Kwargs;

static std::vector<Sample> load(const char *variable) {
    std::ifstream file(std::getenv(variable), std::ios::binary | std::ios::ate);
    std::vector<Sample> samples(file.tellg() / sizeof(Sample));
    file.seekg(0).read(reinterpret_cast<char *>(samples.data()), samples.size() * sizeof(Sample));
    return samples;
}

class Replay : public SoapySDR::Device {
    std::vector<Sample> busy = load("REPLAY_FILE"), quiet = load("REPLAY_QUIET");
    double busy_hz = std::stod(std::getenv("REPLAY_HZ")), rate = 1e6;
    std::atomic<double> center{0};
    size_t sent = 0;
    Clock::time_point start;

public:
    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }
    Names getStreamFormats(int, size_t) const override { return {"CF32"}; }
    Names listGains(int, size_t) const override { return {"TUNER", "AMP", "LNA", "VGA"}; }
    SoapySDR::Range getGainRange(int, size_t, const std::string &) const override { return {0, 62}; }
    bool hasGainMode(int, size_t) const override { return true; }
    bool hasFrequencyCorrection(int, size_t) const override { return true; }
    Names listFrequencies(int, size_t) const override { return {"RF"}; }
    void setFrequency(int, size_t, const std::string &, double hz, const Kwargs &) override { center = hz; }
    double getFrequency(int, size_t, const std::string &) const override { return center; }
    SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {{1e5, 2e7}}; }
    void setSampleRate(int, size_t, double hz) override { rate = hz; }
    double getSampleRate(int, size_t) const override { return rate; }

    SoapySDR::Stream *setupStream(int, const std::string &, const std::vector<size_t> &, const Kwargs &) override {
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }
    size_t getStreamMTU(SoapySDR::Stream *) const override { return 16384; }
    int activateStream(SoapySDR::Stream *, int, long long, size_t) override {
        start = Clock::now(), sent = 0;
        return 0;
    }
    int readStream(SoapySDR::Stream *, void *const *buffers, size_t count, int &, long long &, long) override {
        count = std::min<size_t>(count, 16384);
        std::this_thread::sleep_until(start + std::chrono::duration<double>((sent + count) / rate));
        const auto &air = center == busy_hz ? busy : quiet;
        for (size_t k = 0; k < count; k++) static_cast<Sample *>(buffers[0])[k] = air[sent++ % air.size()];
        return count;
    }
};

static SoapySDR::KwargsList find(const Kwargs &) { return {{}}; }
static SoapySDR::Device *make(const Kwargs &) { return new Replay(); }
static SoapySDR::Registry rtlsdr("rtlsdr", find, make, SOAPY_SDR_ABI_VERSION);
static SoapySDR::Registry hackrf("hackrf", find, make, SOAPY_SDR_ABI_VERSION);
