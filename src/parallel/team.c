#include "parallel/team.h"

#include <unistd.h>

#include "base/pool.h"
#include "base/runtime.h"
#include "base/stack.h"
#include "parallel/parcel/lasting.h"

/* With more objects pinned than this, the workers start afresh. */
enum { MOST_PINNED = 4096 };

typedef struct {
    Team *team;
    pthread_t thread;
    Runtime *runtime;
    Machine *machine; /* NULL until its first job */
} Worker;

struct Team {
    Object object;
    Team *next; /* owned */
    const Builtin *const *families;
    pid_t process; /* the child of a fork has none of the threads */
    size_t size;
    Worker workers[MAX_THREADS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t offered, returned;
    WorkFn *work; /* NULL while the team is idle */
    void *job;
    uint64_t offers; /* so far */
    size_t wanted, working;
    bool is_dismissed;
};

/* A worker's life */

static void make_machine(void *data) {
    Worker *worker = data;
    worker->machine = machine_new(worker->team->families);
}

static void drop_machine(Worker *worker) {
    if (worker->machine)
        machine_free(worker->machine);
    worker->machine = NULL;
}

static void do_job(Worker *worker, WorkFn *work, void *job) {
    if (!worker->machine && !protect(make_machine, ignore_failure, worker))
        return;
    if (!work(job, worker->machine))
        drop_machine(worker);
}

static void serve(void *data) {
    Worker *worker = data;
    Team *team = worker->team;
    size_t index = (size_t)(worker - team->workers);
    runtime_enter(worker->runtime);
    pthread_mutex_lock(&team->lock);
    for (uint64_t seen = 0; !team->is_dismissed;) {
        if (seen == team->offers || index >= team->wanted) {
            pthread_cond_wait(&team->offered, &team->lock);
            continue;
        }
        seen = team->offers;
        team->working++;
        pthread_mutex_unlock(&team->lock);
        do_job(worker, team->work, team->job);
        pthread_mutex_lock(&team->lock);
        if (--team->working == 0)
            pthread_cond_signal(&team->returned);
    }
    pthread_mutex_unlock(&team->lock);
    drop_machine(worker);
    runtime_leave();
}

/* It takes the caller's settings. All that it prints is diverted, and it draws no progress bar. */
static Runtime *runtime_for_worker(void) {
    Runtime *made = runtime_new(runtime()->output.file, runtime()->error.file);
    if (!made)
        return NULL;
    made->output.is_terminal = made->error.is_terminal = false;
    made->compiling.mode = runtime()->compiling.mode;
    made->fusion.threshold = runtime()->fusion.threshold;
    made->nan_trap.is_set = runtime()->nan_trap.is_set;
    return made;
}

static bool hire(Team *team) {
    Worker *worker = &team->workers[team->size];
    *worker = (Worker){.team = team, .runtime = runtime_for_worker()};
    if (!worker->runtime)
        return false;
    if (start_on_large_stack(&worker->thread, serve, worker) != 0) {
        runtime_free(worker->runtime);
        return false;
    }
    team->size++;
    return true;
}

/* The team */

static void dismiss(Team *team) {
    pthread_mutex_lock(&team->lock);
    team->is_dismissed = true;
    pthread_cond_broadcast(&team->offered);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->size; i++) {
        pthread_join(team->workers[i].thread, NULL);
        runtime_free(team->workers[i].runtime);
    }
}

static void destroy_team(Object *object) {
    Team *team = (Team *)object;
    if (team->process == getpid())
        dismiss(team);
    release_if_any(team->next);
    memory_free(team, sizeof *team);
}

static Team *team_new(const Machine *machine) {
    static const Class team_class = {.destroy = destroy_team};
    Team *team = object_new(&team_class, sizeof *team);
    *team = (Team){.object = team->object,
                   .families = machine->families,
                   .process = getpid(),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .offered = PTHREAD_COND_INITIALIZER,
                   .returned = PTHREAD_COND_INITIALIZER};
    return team;
}

static bool is_stale(const Lasting *lasting) {
    const Team *team = (const Team *)lasting->teams;
    return team && (team->process != getpid() || lasting->pinned.places.count > MOST_PINNED);
}

/* Calls take the teams in order, so none has a job unless the first has. */
Team *team_idle(Machine *machine) {
    Lasting *lasting = lasting_of(machine);
    if (is_stale(lasting) && !((Team *)lasting->teams)->work) {
        release(lasting->teams);
        lasting->teams = NULL;
        keep_clear(&lasting->pinned);
    }
    if (!lasting->teams)
        lasting->teams = &team_new(machine)->object;
    Team *team = (Team *)lasting->teams;
    for (; team->work; team = team->next)
        if (!team->next)
            team->next = team_new(machine);
    return team;
}

size_t team_offer(Team *team, size_t count, WorkFn *work, void *job) {
    pthread_mutex_lock(&team->lock);
    team->work = work;
    team->job = job;
    team->wanted = count;
    team->offers++;
    pthread_mutex_unlock(&team->lock);
    pthread_cond_broadcast(&team->offered);
    while (team->size < count && hire(team))
        continue;
    return min_size(team->size, count);
}

void team_recall(Team *team) {
    pthread_mutex_lock(&team->lock);
    team->wanted = 0;
    while (team->working > 0)
        pthread_cond_wait(&team->returned, &team->lock);
    team->work = NULL;
    pthread_mutex_unlock(&team->lock);
}
