// A SoapySDR module for tests, which stands in for an RTL-SDR or a HackRF, with their ranges and
// quirks. It replays a cf32 file in real time, in a loop. These variables steer it:
//
//   REPLAY_FILE    is on the air within 1 kHz of REPLAY_HZ. Anywhere else, REPLAY_QUIET is.
//   REPLAY_FAULT   what happens after FAULT_AT_S of samples:
//                    stall     no samples for 2 s
//                    overflow  0.6 s of samples are lost
//                    replug    the radio is gone for 1 s, and must then be opened again
//                    vanish    the radio is gone for good
//                    hang      the driver never returns
//   REPLAY_REFUSE  a setting that throws: rate, frequency or gain
//   REPLAY_LOG     a file that gets a line for each setting
//
// As SoapyRTLSDR 0.3.3 does, the RTL-SDR counts bytes as samples, so its clock runs at double speed.
// The HackRF has no clock.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <atomic>
#include <chrono>
#include <complex>
#include <fstream>
#include <thread>

using Sample = std::complex<float>;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using Text = const std::string &;
using Names = std::vector<std::string>;
using SoapySDR::Kwargs;
using SoapySDR::RangeList;

const double FAULT_AT_S = 0.7;
static Clock::time_point start;  // of the air, which goes on whatever the radio does
static bool faulted = false;

static std::string variable(const char *name) { return std::getenv(name) ? std::getenv(name) : ""; }
static bool fault_is(Text name) { return variable("REPLAY_FAULT") == name; }
static double air_s() { return Seconds(Clock::now() - start).count(); }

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
        if (faulted && (fault_is("vanish") || air_s() < FAULT_AT_S + 1)) throw std::runtime_error("no device");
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
        if (!faulted) start = Clock::now();
        if (!faulted) note("start", Seconds(std::chrono::system_clock::now().time_since_epoch()).count());
        sent = air_s() * rate;
        return 0;
    }

    int readStream(SoapySDR::Stream *, void *const *buffers, size_t count, int &flags, long long &time_ns, long) override {
        if (!faulted && !fault_is("") && sent >= FAULT_AT_S * rate) {
            faulted = true;
            while (fault_is("hang")) std::this_thread::sleep_for(Seconds(1));
            unplugged = fault_is("replug") || fault_is("vanish");
            sent += (fault_is("stall") ? 2 : 0.6) * rate;
            if (fault_is("overflow")) return SOAPY_SDR_OVERFLOW;
        }
        count = std::min<size_t>(count, 16384);
        if (unplugged || (sent + count) / rate > air_s() + 0.7) {
            std::this_thread::sleep_for(Seconds(0.01));
            return unplugged ? SOAPY_SDR_STREAM_ERROR : SOAPY_SDR_TIMEOUT;
        }
        std::this_thread::sleep_until(start + Seconds((sent + count) / rate));
        flags = rtl ? SOAPY_SDR_HAS_TIME : 0, time_ns = 2e9 * sent / rate;
        const auto &air = std::abs(center - busy_hz) < 1e3 ? busy : quiet;
        for (size_t k = 0; k < count; k++) static_cast<Sample *>(buffers[0])[k] = air[sent++ % air.size()];
        return count;
    }
};

static SoapySDR::KwargsList find(const Kwargs &) { return {{}}; }
static SoapySDR::Device *make_rtlsdr(const Kwargs &) { return new Replay(true); }
static SoapySDR::Device *make_hackrf(const Kwargs &) { return new Replay(false); }
static SoapySDR::Registry rtlsdr("rtlsdr", find, make_rtlsdr, SOAPY_SDR_ABI_VERSION);
static SoapySDR::Registry hackrf("hackrf", find, make_hackrf, SOAPY_SDR_ABI_VERSION);
