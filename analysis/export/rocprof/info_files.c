/* agent_info.csv, and run_info.csv, which says what the other files cover. */
#include <string.h>

#include "export/rocprof/files.h"

static const char agent_columns[] =
    "Node_Id,Logical_Node_Id,Agent_Type,Cpu_Cores_Count,Simd_Count,Cpu_Core_Id_Base,Simd_Id_Base,"
    "Max_Waves_Per_Simd,Lds_Size_In_Kb,Gds_Size_In_Kb,Num_Gws,Wave_Front_Size,Num_Xcc,Cu_Count,Array_Count,"
    "Num_Shader_Banks,Simd_Arrays_Per_Engine,Cu_Per_Simd_Array,Simd_Per_Cu,Max_Slots_Scratch_Cu,"
    "Gfx_Target_Version,Vendor_Id,Device_Id,Location_Id,Domain,Drm_Render_Minor,Num_Sdma_Engines,"
    "Num_Sdma_Xgmi_Engines,Num_Sdma_Queues_Per_Engine,Num_Cp_Queues,Max_Engine_Clk_Ccompute,"
    "Max_Engine_Clk_Fcompute,Sdma_Fw_Version,Fw_Version,Capability,Cu_Per_Engine,Max_Waves_Per_Cu,"
    "Family_Id,Workgroup_Max_Size,Grid_Max_Size,Local_Mem_Size,Hive_Id,Gpu_Id,Workgroup_Max_Dim_X,"
    "Workgroup_Max_Dim_Y,Workgroup_Max_Dim_Z,Grid_Max_Dim_X,Grid_Max_Dim_Y,Grid_Max_Dim_Z,Name,Vendor_Name,"
    "Product_Name,Model_Name";

struct cell {
    const char *column;
    const char *text; /* if NULL, `number` holds */
    uint64_t number;
    bool may_be_zero; /* otherwise 0 means unknown, and the cell is left empty */
};

static void put_agent(struct csv_file *sheet, char *const *columns, uint32_t agent,
                      const struct iprof_device *info)
{
    const struct cell cells[] = {
        {"Node_Id", NULL, agent, true},
        {"Logical_Node_Id", NULL, agent, true},
        {"Agent_Type", info->is_gpu ? "GPU" : "CPU"},
        {"Num_Xcc", NULL, info->xccs},
        {"Cu_Count", NULL, info->compute_units},
        {"Max_Engine_Clk_Fcompute", NULL, info->clock_mhz},
        {"Local_Mem_Size", NULL, info->memory_bytes},
        {"Name", info->name},
        {"Product_Name", info->product},
        {0},
    };
    for (; *columns; columns++) {
        const struct cell *cell = cells;
        while (cell->column && strcmp(cell->column, *columns) != 0)
            cell++;
        if (cell->number || cell->may_be_zero)
            csv_unsigned(sheet, cell->number);
        else
            csv_text(sheet, cell->text);
    }
}

static void write_agents(struct exporter *exporter)
{
    g_auto(GStrv) columns = g_strsplit(agent_columns, ",", 0);
    struct csv_file *sheet = csv_files_get(exporter->sheets, "agent_info.csv", agent_columns, 0);
    put_agent(sheet, columns, vocabulary_agent(NULL), &(struct iprof_device){.name = "host"});
    for (guint i = 0; i < exporter->run->devices->len; i++) {
        const struct device *device = exporter->run->devices->pdata[i];
        put_agent(sheet, columns, vocabulary_agent(device), &device->info);
    }
}

static void write_run(struct exporter *exporter)
{
    const struct run *run = exporter->run;
    g_autofree char *command = export_command(run), *selection = export_selection(run);
    const struct cell cells[] = {
        {"command", command},
        {"origin_unix_ns", NULL, run->origin_ns},
        {"wall_ns", NULL, run->wall_ns},
        {"start_ns", NULL, run->from_ns},
        {"end_ns", NULL, export_covered_ns(run)},
        {"complete", NULL, run->complete},
        {"detail_complete", NULL, run->detail_complete},
        {"selection", selection ? selection : ""},
        {"version", IPROF_VERSION},
    };
    struct csv_file *sheet = csv_files_get(exporter->sheets, "run_info.csv", "Key,Value", 0);
    for (const struct cell *cell = cells; cell < cells + G_N_ELEMENTS(cells); cell++) {
        csv_text(sheet, cell->column);
        cell->text ? csv_text(sheet, cell->text) : csv_unsigned(sheet, cell->number);
    }
    for (guint i = 0; i < run->warnings->len; i++) {
        csv_text(sheet, "warning");
        csv_text(sheet, g_array_index(run->warnings, struct warning, i).text);
    }
}

static void end(void *self, struct exporter *exporter)
{
    (void)self;
    write_agents(exporter);
    write_run(exporter);
}

const struct export_part info_files = {.end = end};
