// A SoapySDR module for tests, which stands in for an RTL-SDR or a HackRF, with their ranges and
// quirks. It replays a cf32 file in a loop, no faster than real time. These variables steer it:
//
//   REPLAY_FILE    is on the air within 1 kHz of REPLAY_HZ. Anywhere else, REPLAY_QUIET is.
//   REPLAY_FAULT   what happens after FAULT_AT_S of samples:
//                    stall     2 s of samples are lost, and no more come until REPLAY_RESUME exists
//                    overflow  0.6 s of samples are lost
//                    replug    4 s of samples are lost, and the radio opens again at the second try
//                    vanish    the radio is gone for good
//                    hang      the driver never returns
//   REPLAY_REFUSE  a setting that throws: rate, frequency or gain
//   REPLAY_LOG     a file that gets a line for each setting
//
// As SoapyRTLSDR 0.3.3 does, the RTL-SDR counts bytes as samples, so its clock runs at double speed.
// The HackRF has no clock.
//
// The air's time moves only with its samples. A host that calls `took` gets each buffer only after it
// has taken the last one, and can use `air_s` for its clock: so no load makes a sample late.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <atomic>
#include <chrono>
#include <cmath>
#include <complex>
#include <fstream>
#include <thread>

using Sample = std::complex<float>;
using Seconds = std::chrono::duration<double>;
using Text = const std::string &;
using Names = std::vector<std::string>;
using SoapySDR::Kwargs;
using SoapySDR::RangeList;

const double FAULT_AT_S = 0.7;
const double START_S = 1.8e9;  // since 1970
static std::atomic<double> aired_s{0};
static std::atomic<long> untaken{0};  // samples
static std::atomic<bool> stepped{false}, recovered{false};
static bool faulted = false;
static int tries = 0;  // to open the radio, since the fault

extern "C" double air_s() { return aired_s; }
extern "C" double air_utc_s() { return START_S + aired_s; }
extern "C" void took(int count) { stepped = true, untaken -= count; }

static std::string variable(const char *name) { return std::getenv(name) ? std::getenv(name) : ""; }
static bool fault_is(Text name) { return variable("REPLAY_FAULT") == name; }
extern "C" int is_failing() { return !fault_is("") && aired_s >= FAULT_AT_S && !recovered; }

static int after(double seconds, int result) {
    std::this_thread::sleep_for(Seconds(seconds));
    return result;
}

static void note(Text name, double value = 0) {
    if (variable("REPLAY_REFUSE") == name) throw std::runtime_error("I2C write failed");
    std::ofstream(variable("REPLAY_LOG"), std::ios::app) << name << " " << std::to_string(value) << "\n";
}

static std::vector<Sample> load(const char *name) {
    std::ifstream file(variable(name), std::ios::binary | std::ios::ate);
    std::vector<Sample> samples(file.tellg() / sizeof(Sample));
    file.seekg(0).read(reinterpret_cast<char *>(samples.data()), samples.size() * sizeof(Sample));
    return samples;
}

class Replay : public SoapySDR::Device {
    std::vector<Sample> busy = load("REPLAY_FILE"), quiet = load("REPLAY_QUIET");
    double busy_hz = std::stod(variable("REPLAY_HZ")), rate = 1e6, ppm = 0, bandwidth = 0;
    std::atomic<double> center{0};
    size_t sent = 0;
    bool rtl, unplugged = false;

public:
    explicit Replay(bool rtl) : rtl(rtl) {
        if (faulted && (fault_is("vanish") || ++tries < 2)) throw std::runtime_error("no device");
        std::puts("Drivers may print to standard output.");
        note("open");
    }
    ~Replay() override { note("close"); }
    size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }
    Names getStreamFormats(int, size_t) const override { return {"CF32"}; }

    Names listGains(int, size_t) const override { return rtl ? Names{"TUNER"} : Names{"LNA", "AMP", "VGA"}; }
    SoapySDR::Range getGainRange(int, size_t, Text name) const override {
        return {0, name == "TUNER" ? 49.6 : name == "LNA" ? 40 : name == "AMP" ? 14 : 62};
    }
    void setGain(int, size_t, Text name, double db) override { note("gain", db), note(name, db); }
    bool hasGainMode(int, size_t) const override { return rtl; }
    void setGainMode(int, size_t, bool automatic) override { note("automatic", automatic); }

    bool hasFrequencyCorrection(int, size_t) const override { return rtl; }
    Names listFrequencies(int, size_t) const override { return rtl ? Names{"RF", "CORR"} : Names{"RF"}; }
    RangeList getFrequencyRange(int, size_t, Text name) const override {
        if (name == "CORR") return {{-1000, 1000}};
        return {{rtl ? 24e6 : 0, rtl ? 1764e6 : 7250e6}};
    }
    void setFrequency(int, size_t, Text name, double value, const Kwargs &) override {
        if (name == "CORR") return note("ppm", ppm = int(value));
        note("frequency", value), center = value;
    }
    double getFrequency(int, size_t, Text name) const override { return name == "CORR" ? ppm : center.load(); }

    RangeList getSampleRateRange(int, size_t) const override { return {{1e5, 2e7}}; }
    void setSampleRate(int, size_t, double hz) override { note("rate", rate = hz); }
    double getSampleRate(int, size_t) const override { return rate; }
    std::vector<double> listBandwidths(int, size_t) const override {
        return rtl ? std::vector<double>{} : std::vector<double>{1.75e6, 2.5e6, 3.5e6, 5e6};
    }
    void setBandwidth(int, size_t, double hz) override { note("bandwidth", bandwidth = hz); }
    double getBandwidth(int, size_t) const override { return bandwidth; }

    bool hasHardwareTime(Text) const override { return rtl; }
    long long getHardwareTime(Text) const override { return 2e9 * sent / rate; }

    SoapySDR::Stream *setupStream(int, Text, const std::vector<size_t> &, const Kwargs &) override {
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }
    size_t getStreamMTU(SoapySDR::Stream *) const override { return 16384; }
    int activateStream(SoapySDR::Stream *, int, long long, size_t) override {
        if (!faulted) note("start", START_S);
        sent = std::llround(air_s() * rate), untaken = 0;
        return 0;
    }

    int readStream(SoapySDR::Stream *, void *const *buffers, size_t count, int &flags, long long &time_ns, long) override {
        for (int waits = 0; stepped && untaken > 0; waits += after(0.0005, 1))
            if (waits == 400) return SOAPY_SDR_TIMEOUT;  // or the flowgraph could not stop
        if (!faulted && !fault_is("") && sent >= FAULT_AT_S * rate) {
            faulted = true;
            while (fault_is("hang")) std::this_thread::sleep_for(Seconds(1));
            unplugged = fault_is("replug") || fault_is("vanish");
            sent += (fault_is("overflow") ? 0.6 : fault_is("stall") ? 2 : 4) * rate;
            aired_s = sent / rate;
            if (fault_is("overflow")) return SOAPY_SDR_OVERFLOW;
        }
        if (unplugged) return after(0.01, SOAPY_SDR_STREAM_ERROR);
        if (faulted && fault_is("stall") && !std::ifstream(variable("REPLAY_RESUME")))
            return after(0.01, SOAPY_SDR_TIMEOUT);
        count = std::min<size_t>(count, 16384);
        flags = rtl ? SOAPY_SDR_HAS_TIME : 0, time_ns = 2e9 * sent / rate;
        const auto &air = std::abs(center - busy_hz) < 1e3 ? busy : quiet;
        for (size_t k = 0; k < count; k++) static_cast<Sample *>(buffers[0])[k] = air[sent++ % air.size()];
        aired_s = sent / rate, untaken += count, recovered = faulted;
        return after(count / rate, count);
    }
};

static SoapySDR::KwargsList find(const Kwargs &) { return {{}}; }
static SoapySDR::Device *make_rtlsdr(const Kwargs &) { return new Replay(true); }
static SoapySDR::Device *make_hackrf(const Kwargs &) { return new Replay(false); }
static SoapySDR::Registry rtlsdr("rtlsdr", find, make_rtlsdr, SOAPY_SDR_ABI_VERSION);
static SoapySDR::Registry hackrf("hackrf", find, make_hackrf, SOAPY_SDR_ABI_VERSION);
